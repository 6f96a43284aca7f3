#include "common/viewing_flags.hpp"

#include <sstream>

#include "peri/core/error.hpp"
#include "peri/core/files.hpp"

namespace peri::cli {
namespace {

Display read_display(const std::filesystem::path& path) {
  Display display;
  Settings keys;
  keys.option("--width-px", display.width_px, "")->required();
  keys.option("--height-px", display.height_px, "")->required();
  keys.option("--width-cm", display.width_cm, "")->required();
  keys.option("--distance-cm", display.distance_cm, "")->required();
  std::istringstream text(read_file(path));
  try {
    keys.parse_from_stream(text);
    display.validate();
  } catch (const std::runtime_error& error) {
    throw UsageError(std::format("display {}: {}", path.string(), describe_usage(error)));
  }
  return display;
}

}  // namespace

ViewingFlags::ViewingFlags(Tool& tool) : gaze((tool.start_group("Viewing"), tool)), tool_(tool) {
  if (!tool.jobs.video) {
    for (const std::string& flag : gaze.names())
      if (flag != "--gaze") tool.get_option(flag)->group("");
    tool.get_option("--gaze")->type_name("X,Y")->description(
        "Pixels from the top left; the centre by default");
  }
  tool.option("--display", display_, "The screen that the image is fitted to")
      ->type_name("NAME|FILE");
  tool.option("--native", viewing_.native, "Show it there pixel for pixel instead");
  tool.option("--ppd", viewing_.ppd, "Pixels per degree, in place of a display");
}

void ViewingFlags::forbid(const std::string& reason) {
  tool_.forbid(gaze.names(), reason);
  tool_.forbid({"--display", "--native", "--ppd"}, reason);
}

Viewing ViewingFlags::resolve() {
  if (viewing_.ppd) tool_.forbid({"--display", "--native"}, "with --ppd");
  if (tool_.given("--display")) {
    const auto path = find_named("display", display_, "configs/displays", ".toml");
    tool_.protect(path);
    const Display& display = viewing_.display = read_display(path);
    tool_.record({{"display",
                   {{"width-px", display.width_px},
                    {"height-px", display.height_px},
                    {"width-cm", display.width_cm},
                    {"distance-cm", display.distance_cm}}}});
  }
  gaze.resolve();
  viewing_.gaze = tool_.jobs.video ? gaze.point : gaze.at({}, nullptr);
  viewing_.validate();
  return viewing_;
}

}  // namespace peri::cli
