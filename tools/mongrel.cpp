#include "peri/metamer/mongrel.hpp"

#include "common/tool.hpp"
#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/image/io.hpp"
#include "peri/metamer/report.hpp"
#include "peri/pooling/outline.hpp"

namespace {

using peri::Boundary, peri::ColorMode, peri::VisualModel, peri::Pooling, peri::Start;

void bind_statistics(peri::cli::Tool& tool, peri::PooledOptions& options) {
  peri::WindowOptions& windows = options.windows;
  tool.start_group("Windows");
  tool.choice("--pooling", windows.pooling,
              {{"foveated", Pooling::kFoveated}, {"global", Pooling::kGlobal}},
              "Log-polar windows, or one window for texture synthesis");
  tool.option("--scale", windows.scale, "A window's radial width over its eccentricity");
  tool.option("--aspect", windows.aspect, "Its radial width over its width along the ring");
  tool.option("--overlap", windows.overlap, "Share of the step between windows that cross-fades");
  tool.option("--gaze", windows.gaze, "Pixels from the top left; the centre by default");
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

void forbid_idle_flags(peri::cli::Tool& tool, const peri::MongrelOptions& options) {
  const peri::PooledOptions& statistics = options.statistics;
  if (statistics.windows.pooling == Pooling::kGlobal)
    tool.forbid({"--scale", "--aspect", "--overlap", "--gaze", "--fovea"}, "with --pooling global");
  if (statistics.model == VisualModel::kEnergy) tool.forbid({"--lags"}, "with --model energy");
  if (statistics.model == VisualModel::kLuminance)
    tool.forbid({"--scales", "--orientations", "--lags", "--boundary"}, "with --model luminance");
  if (options.start_image) tool.forbid({"--seed"}, "with a start image");
}

}  // namespace

int main(int argc, char** argv) {
  peri::MongrelOptions options;
  peri::Device device;
  std::optional<std::string> start;
  peri::cli::Tool tool("mongrel", "Synthesize an image with the same pooled statistics as another");
  tool.footer("Example: peri mongrel street.jpg -o mongrel.png --gaze 900,400 --scale 0.5");
  tool.add_job_options();
  bind_statistics(tool, options.statistics);
  tool.start_group("Synthesis");
  tool.choice("--color", options.color,
              {{"joint", ColorMode::kJoint},
               {"recolor", ColorMode::kRecolor},
               {"channels", ColorMode::kChannels},
               {"gray", ColorMode::kGray}},
              "How a colour image is matched");
  tool.option("--start", start, "Noise shaped by the statistics, white noise, or an image")
      ->type_name("shaped|white|FILE");
  tool.option("--seed", options.seed, "Decides the noise");
  tool.option("--iterations", options.iterations, "At most; 200 by default, or 600 if global");
  tool.option("--tolerance", options.tolerance, "Stop at this error; 0.045 for the default model");
  tool.start_group("Further outputs");
  tool.add_extra_output("--write-statistics", ".csv", "Of the original and the mongrel, as CSV");
  tool.add_extra_output("--write-windows", ".png", "The windows drawn over the original");
  tool.add_extra_output("--write-snapshots", ".png", "A sheet of iterations 0, 1, 4, 16...");
  tool.add_extra_output("--write-loss", ".png", "A chart of the loss");
  tool.add_device_options(device);
  return tool.run(argc, argv, [&] {
    const auto wanted = [&](const char* flag) { return tool.jobs.extras.contains(flag); };
    if (!start) start = options.resolved_start() == Start::kWhite ? "white" : "shaped";
    if (start == "white" || start == "shaped") {
      options.start = start == "white" ? Start::kWhite : Start::kShaped;
    } else {
      options.start_image = peri::read_image(*start);
      tool.depend_on("start", *start);
    }
    options.snapshots = wanted("--write-snapshots");
    if (peri::has_image_extension(tool.jobs.output))
      options.format = peri::extension_of(tool.jobs.output);
    forbid_idle_flags(tool, options);
    options.validate();
    options.iterations = options.resolved_iterations();
    options.tolerance = options.resolved_tolerance();
    if (device.precision == peri::Precision::kBfloat16)
      throw peri::OptionError("precision", "must be float32 for pooled statistics", "bfloat16");
    device.precision = peri::Precision::kFloat32;
    tool.resolve_device(device);

    tool.for_each_image([&](const peri::Image& original, const peri::Progress& progress) {
      if (original.channels() == 1 && tool.given("--color") && options.color != ColorMode::kGray)
        throw peri::OptionError("color", "has no effect on a grey image");
      const peri::MongrelResult result = peri::make_mongrel(original, options, device, progress);
      peri::Output output{result.image, peri::summarize(result)};
      if (wanted("--write-statistics"))
        output.extras["--write-statistics"] =
            peri::statistics_table(original, result.image, options, device).to_csv();
      if (wanted("--write-windows"))
        output.extras["--write-windows"] =
            peri::outline_windows(original, options.statistics.windows);
      if (options.snapshots)
        output.extras["--write-snapshots"] = peri::snapshot_sheet(original, result);
      if (wanted("--write-loss")) output.extras["--write-loss"] = peri::loss_chart(result);
      return output;
    });
  });
}
