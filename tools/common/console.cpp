#include "common/console.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <format>

namespace peri::cli {
namespace {

bool shows_bars() { return isatty(STDERR_FILENO) != 0 && spdlog::should_log(spdlog::level::info); }

/// Replaces the terminal's last line, cut to its width so that it never wraps.
void draw(std::string_view line) {
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
    line = line.substr(0, window.ws_col - 1);
  std::fputs(std::format("\r\x1b[K{}", line).c_str(), stderr);
}

void log(spdlog::level::level_enum level, const std::string& message) {
  if (shows_bars() && spdlog::should_log(level)) draw("");
  spdlog::log(level, "{}", message);
}

std::string clock_time(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  return std::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

class Bar {
 public:
  explicit Bar(std::string label) : label_(std::move(label)) {}

  void operator()(std::int64_t done, std::int64_t total, std::string_view note) {
    const double now = stopwatch_.seconds();
    if (first_ < 0 || done < first_) {  // A resumed job starts part of the way through.
      first_ = done;
      began_ = shown_ = now;
    }
    const bool bars = shows_bars();
    if (done >= total && bars) draw("");
    if (done >= total || done == first_ || now - shown_ < (bars ? 0.1 : 60)) return;
    shown_ = now;
    const double left =
        (now - began_) * static_cast<double>(total - done) / static_cast<double>(done - first_);
    const std::string text = std::format("{}/{}, {} left  {}", done, total, clock_time(left), note);
    if (bars) {
      draw(std::format("{} [{:20}] {}", label_, std::string(20 * done / total, '='), text));
    } else {
      log_info(label_ + " " + text);
    }
  }

 private:
  std::string label_;
  Stopwatch stopwatch_;
  std::int64_t first_ = -1;
  double began_ = 0;
  double shown_ = 0;
};

}  // namespace

void open_console(const std::string& tool_name, Verbosity verbosity) {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>(
      tool_name, std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  spdlog::set_pattern("%n: %v");
  spdlog::set_level(verbosity == Verbosity::kQuiet    ? spdlog::level::err
                    : verbosity == Verbosity::kNormal ? spdlog::level::info
                                                      : spdlog::level::debug);
}

void log_debug(const std::string& message) { log(spdlog::level::debug, message); }
void log_info(const std::string& message) { log(spdlog::level::info, message); }
void log_error(const std::string& message) { log(spdlog::level::err, "error: " + message); }

Progress progress_bar(const std::string& label) { return Progress(Bar(label)); }

}  // namespace peri::cli
