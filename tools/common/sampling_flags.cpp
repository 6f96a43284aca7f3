#include "common/sampling_flags.hpp"

#include <sstream>

#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/image/io.hpp"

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

SamplingFlags::SamplingFlags(Tool& tool) : tool_(tool) {
  tool.add_extra_output("--write-mask", ".png", "Also write the mask, white at the samples");
  tool.add_extra_output("--write-sparse", ".png", "Also write the samples alone, on black");
  tool.start_group("Sampling");
  tool.option("--rate", options_.rate, "A uniform density, with no fovea")->type_name("PERCENT");
  tool.option("--mask", mask_, "An image, white where a pixel is known")->type_name("FILE");
  tool.option("--near-rate", options_.near_rate, "Percent sampled in the near periphery");
  tool.option("--far-rate", options_.far_rate, "Percent sampled in the far periphery");
  tool.option("--fovea-deg", options_.regions.fovea_deg, "Eccentricity where the fovea ends");
  tool.option("--near-deg", options_.regions.near_deg, "Where the near periphery ends");
  tool.option("--blend-deg", options_.regions.blend_deg, "Width of the blend beyond each border");
  tool.option("--seed", options_.seed, "Decides the pattern of samples");
  tool.start_group("Viewing");
  tool.option("--gaze", options_.viewing.gaze, "Pixels from the top left; the centre by default");
  tool.option("--display", display_, "The screen that the image is fitted to")
      ->type_name("NAME|FILE");
  tool.option("--native", options_.viewing.native, "Show it there pixel for pixel instead");
  tool.option("--ppd", options_.viewing.ppd, "Pixels per degree, in place of a display");
}

Sampler SamplingFlags::sampler(bool uses_regions) {
  if (mask_) tool_.forbid({"--rate", "--seed"}, "with --mask");
  if (mask_ || options_.rate) {
    const std::string reason = mask_ ? "with --mask" : "with --rate";
    tool_.forbid({"--near-rate", "--far-rate"}, reason);
    if (!uses_regions)
      tool_.forbid(
          {"--fovea-deg", "--near-deg", "--blend-deg", "--gaze", "--display", "--native", "--ppd"},
          reason);
  }
  if (options_.viewing.ppd) tool_.forbid({"--display", "--native"}, "with --ppd");
  if (tool_.given("--display")) {
    const auto path = find_named("display", display_, "configs/displays", ".toml");
    tool_.protect(path);
    const Display& display = options_.viewing.display = read_display(path);
    tool_.record({{"display",
                   {{"width-px", display.width_px},
                    {"height-px", display.height_px},
                    {"width-cm", display.width_cm},
                    {"distance-cm", display.distance_cm}}}});
  }
  if (mask_) {
    tool_.protect(*mask_);
    options_.mask = read_mask(*mask_);
  }
  return Sampler(std::move(options_));
}

Output SamplingFlags::output(Image image, const Image& input, const Mask& mask) const {
  const std::int64_t samples = mask.count();
  const double percent =
      100.0 * static_cast<double>(samples) / static_cast<double>(mask.size().area());
  Output output{std::move(image), {{"samples", samples}, {"sampled_percent", percent}}};
  if (tool_.given("--write-mask")) output.extras["--write-mask"] = mask.to_image();
  if (tool_.given("--write-sparse")) output.extras["--write-sparse"] = masked(input, mask);
  return output;
}

}  // namespace peri::cli
