#include "common/gaze_flags.hpp"

#include <sstream>

#include "peri/core/error.hpp"

namespace peri::cli {
namespace {

/// Numbers with commas or an x between them, as in 1920x1080.
std::vector<double> parse_extent(const char* field, const char* form, const std::string& text) {
  std::vector<double> numbers;
  std::string commas = CLI::detail::to_lower(text);
  std::ranges::replace(commas, 'x', ',');
  std::istringstream stream(commas);
  for (char comma = ','; comma == ',' && stream >> numbers.emplace_back(); stream >> comma)
    if (stream.eof() || (stream >> std::ws).eof()) return numbers;
  throw OptionError(field, std::format("must be {}", form), text);
}

}  // namespace

GazeFlags::Source::Source(const std::string& text) {
  try {
    point = parse_point("gaze", text);
  } catch (const OptionError&) {
    if (std::error_code absent; !std::filesystem::exists(text, absent))
      throw OptionError("gaze", "must be X,Y in pixels, or a file that exists", text);
    file = text;
  }
}

GazeFlags::GazeFlags(Tool& tool) : tool_(tool), names_{"--gaze"} {
  tool.option("--gaze", source_, "Pixels from the top left, or a gaze file; the centre by default")
      ->join(',')
      ->type_name("X,Y|FILE");
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    names_.emplace_back(flag);
    return tool.option(flag, value, help)
        ->type_name(type)
        ->default_str("")
        ->allow_extra_args(false)
        ->group("Gaze file");
  };
  add("--gaze-format", options_.format, "NAME|FILE", "By default it is recognised");
  add("--gaze-column", options_.column, "ROLE=NAME", "The column for frame, time, x or y");
  add("--gaze-where", options_.where, "NAME=A", "Read only these rows, such as one participant's");
  add("--gaze-valid", options_.valid, "NAME>=A", "Samples that fail this are lost");
  add("--gaze-time-unit", options_.time_unit, "UNIT", "s, ms, us, 100ns or ns");
  add("--gaze-start", options_.start, "NAME=A|first", "The row at which the video starts");
  add("--gaze-offset", options_.offset, "SECONDS", "The video starts this much later in the file");
  add("--gaze-first-frame", options_.first_frame, "N", "The file's number for the first frame");
  add("--gaze-units", options_.units, "UNITS", "pixels, or fraction of the screen");
  add("--gaze-origin", options_.origin, "PLACE", "top-left; or bottom-left or center, with y up");
  add("--gaze-screen", screen_, "W,H", "The tracker's screen, to which the video was fitted")
      ->join(',');
  add("--gaze-rect", rect_, "X,Y,W,H", "Or else where on that screen the video lay")->join(',');
  add("--gaze-radius", options_.radius, "PIXELS", "Of a fixation; 0 follows every sample");
}

void GazeFlags::resolve() {
  if (!source_ || source_->point) {
    tool_.forbid({names_.begin() + 1, names_.end()}, "without --gaze FILE");
    point = source_ ? source_->point : std::nullopt;
    return;
  }
  if (screen_) options_.screen = parse_extent("gaze_screen", "W,H", *screen_);
  if (rect_) options_.rect = parse_extent("gaze_rect", "X,Y,W,H", *rect_);
  recording.emplace(source_->file, options_);
  tool_.depend_on("gaze", source_->file);
  if (options_.format) tool_.depend_on("gaze-format", *options_.format);
}

}  // namespace peri::cli
