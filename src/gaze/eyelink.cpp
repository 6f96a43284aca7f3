#include "gaze/eyelink.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "peri/core/files.hpp"

namespace peri {
namespace {

using Words = std::vector<std::string_view>;
enum AscColumn { kBlock, kTime, kLeftX, kLeftY, kRightX, kRightY, kMessage, kScreen };

/// Calls `use(number, words)` for each line that is not empty.
template <class Use>
void for_each_line(std::string_view text, const Use& use) {
  Words words;
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  std::uint32_t number = 1;
  for (std::size_t i = 0, start = 0; i <= text.size(); ++i) {
    const char letter = i < text.size() ? text[i] : '\n';
    if (static_cast<unsigned char>(letter) > ' ') continue;
    if (i > start) words.push_back(text.substr(start, i - start));
    start = i + 1;
    if (letter != '\n' && (letter != '\r' || text.substr(start).starts_with('\n'))) continue;
    if (!words.empty()) use(number, words);
    words.clear();
    ++number;
  }
}

/// The lines of one eye's blinks, each widened to the saccade round it.
class BlinkLines {
 public:
  void note(std::uint32_t line, std::string_view event) {
    if (event == "SSACC") saccade_ = line;
    if (event == "SBLINK" && !open_)
      spans_.emplace_back(saccade_.value_or(line), line), open_ = true;
    const bool ends = event == "ESACC" || event == "END" || (event == "EBLINK" && !saccade_);
    if (open_ && (ends || event == "EBLINK")) spans_.back().second = line;
    if (ends) saccade_.reset(), open_ = false;
  }
  /// Lines must be asked for in order.
  bool hold(std::uint32_t line) {
    while (next_ < spans_.size() && spans_[next_].second < line) ++next_;
    return next_ < spans_.size() && spans_[next_].first <= line;
  }

 private:
  std::vector<std::pair<std::uint32_t, std::uint32_t>> spans_;
  std::optional<std::uint32_t> saccade_;
  bool open_ = false;
  std::size_t next_ = 0;
};

/// Width, height, left and top from "MSG time GAZE_COORDS left top right bottom". Experiments give
/// the last pixel or the one beyond it, so a size is taken to be even.
std::vector<std::string> screen_cells(const Words& words) {
  std::array<int, 4> edges{};
  for (std::size_t i = 0; i < edges.size(); ++i)
    std::from_chars(words[3 + i].data(), words[3 + i].data() + words[3 + i].size(), edges[i]);
  const auto size = [&](int axis) {
    return (std::int64_t{edges[axis + 2]} - edges[axis] + 1) / 2 * 2;
  };
  return {std::to_string(size(0)), std::to_string(size(1)), std::to_string(edges[0]),
          std::to_string(edges[1])};
}

/// For a file of samples alone: two eyes have five flags, or else seven fields.
bool has_two_eyes(const Words& words) {
  const auto flags = std::ranges::find_if(words, [](std::string_view word) {
    return word.size() >= 3 && word.find_first_not_of(".ICR") == std::string_view::npos;
  });
  return flags == words.end() ? words.size() == 7 : flags->size() == 5;
}

}  // namespace

bool is_eyelink_asc(const std::filesystem::path& path, std::string_view text) {
  const std::string_view head = text.substr(0, 1 << 16);
  return extension_of(path) == ".asc" || head.find("** CONVERTED FROM") != std::string_view::npos ||
         head.find("SAMPLES\tGAZE\t") != std::string_view::npos;
}

TableReader read_eyelink_asc(const std::filesystem::path& path, std::string_view text) {
  std::array<BlinkLines, 2> blinks;
  bool has_blocks = false;
  for_each_line(text, [&](std::uint32_t line, const Words& words) {
    has_blocks |= words[0] == "START";
    for (int eye = 0; eye < 2; ++eye)
      if (words[0] == "END" || (words.size() > 1 && words[1] == (eye == 0 ? "L" : "R")))
        blinks[eye].note(line, words[0]);
  });

  auto table = TableReader::with_columns(
      path, {"block", "time", "left x", "left y", "right x", "right y", "message", "screen width",
             "screen height", "screen left", "screen top"});
  std::vector<std::string> cells, screen;
  std::vector<int> eyes;
  int block = has_blocks ? 0 : 1;
  bool recording = !has_blocks, sampled = false;
  for_each_line(text, [&](std::uint32_t line, const Words& words) {
    const auto fault = [&](std::string_view problem) {
      return Error(std::format("{}, row {}: {}", path.string(), line, problem));
    };
    const std::string_view key = words[0];
    if (key == "MSG" && words.size() >= 7 && words[2] == "GAZE_COORDS")
      screen = screen_cells(words);
    if (key == "START") ++block;
    if (key == "START" || key == "END") recording = key == "START";
    if (key == "SAMPLES" && (words.size() < 2 || words[1] != "GAZE"))
      throw fault("the samples are not on the screen; convert them with edf2asc -sg");
    if (key == "START" || key == "SAMPLES") {
      eyes.clear();
      for (int eye = 0; eye < 2; ++eye)
        if (std::ranges::count(words, eye == 0 ? "LEFT" : "RIGHT") > 0) eyes.push_back(eye);
    }
    if (!recording) return;
    if (key[0] >= '0' && key[0] <= '9') {
      if (eyes.empty()) eyes = has_two_eyes(words) ? std::vector{0, 1} : std::vector{0};
      if (words.size() <= 3 * eyes.size())
        throw fault("a sample needs a time, and x, y and the pupil's size for each eye");
      cells.assign(kMessage, "");
      cells[kTime] = key;
      for (std::size_t i = 0; i < eyes.size(); ++i) {
        // A pupil of size 0 marks a lost eye, whatever the converter wrote for its position.
        if (blinks[eyes[i]].hold(line) ||
            words[3 + 3 * i].find_first_not_of("0.,") == std::string_view::npos)
          continue;
        cells[kLeftX + 2 * eyes[i]] = words[1 + 3 * i];
        cells[kLeftY + 2 * eyes[i]] = words[2 + 3 * i];
      }
      sampled = true;
    } else if ((key == "MSG" || key == "START") && words.size() > 2) {
      cells.assign(kScreen, "");
      cells[kTime] = words[1];
      cells[kMessage] =
          key == "START" ? key : std::string_view(words[2].begin(), words.back().end());
      cells.insert(cells.end(), screen.begin(), screen.end());
    } else {
      return;
    }
    cells[kBlock] = std::to_string(block);
    table.add_row(line, cells);
  });
  if (!sampled) throw Error(path.string() + " holds no EyeLink samples; convert it with them");
  return table;
}

}  // namespace peri
