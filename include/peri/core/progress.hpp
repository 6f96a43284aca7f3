#pragma once
#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

namespace peri {

/// Where a long job says how far it is. The default one ignores that.
class Progress {
 public:
  using Listener =
      std::function<void(std::int64_t done, std::int64_t total, std::string_view note)>;

  Progress() = default;
  explicit Progress(Listener listener) : listener_(std::move(listener)) {}

  void operator()(std::int64_t done, std::int64_t total, std::string_view note = {}) const {
    if (listener_) listener_(done, total, note);
  }

 private:
  Listener listener_;
};

/// Wall-clock time since construction.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace peri
