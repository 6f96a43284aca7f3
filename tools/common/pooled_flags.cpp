#include "common/pooled_flags.hpp"

#include "peri/core/error.hpp"

namespace peri::cli {

void bind_pooled_flags(Tool& tool, PooledOptions& options) {
  WindowOptions& windows = options.windows;
  tool.start_group("Windows");
  tool.option("--scale", windows.scale, "A window's radial width over its eccentricity");
  tool.option("--aspect", windows.aspect, "Its radial width over its width along the ring");
  tool.option("--overlap", windows.overlap, "Share of the step between windows that cross-fades");
  tool.option("--fovea", windows.fovea, "Radius in pixels; 1.25% of the mean side by default");
  tool.start_group("Statistics");
  tool.choice("--model", options.model,
              {{"texture", VisualModel::kTexture},
               {"energy", VisualModel::kEnergy},
               {"luminance", VisualModel::kLuminance}},
              "V2, V1, or mean luminance alone");
  tool.option("--scales", options.scales, "Octaves of the steerable pyramid");
  tool.option("--orientations", options.orientations, "Bands in each octave");
  tool.option("--lags", options.lags, "Side of the square of autocovariance lags");
  tool.choice("--boundary", options.boundary,
              {{"mirror", Boundary::kMirror}, {"circular", Boundary::kCircular}},
              "Circular joins opposite edges, so that a texture tiles");
}

void forbid_idle_pooled_flags(Tool& tool, const PooledOptions& options) {
  if (options.model == VisualModel::kEnergy) tool.forbid({"--lags"}, "with --model energy");
  if (options.model == VisualModel::kLuminance)
    tool.forbid({"--scales", "--orientations", "--lags", "--boundary"}, "with --model luminance");
}

Device in_float32(Device device) {
  if (device.precision == Precision::kBfloat16)
    throw OptionError("precision", "must be float32 for pooled statistics", "bfloat16");
  device.precision = Precision::kFloat32;
  return device;
}

}  // namespace peri::cli
