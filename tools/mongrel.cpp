#include "common/gaze_follower.hpp"
#include "common/pooled_flags.hpp"
#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/image/io.hpp"
#include "peri/metamer/report.hpp"
#include "peri/pooling/outline.hpp"

namespace {

using peri::ColorMode, peri::Pooling, peri::Start;

enum class Temporal { kSteady, kIndependent };

/// Adds the further outputs that were asked for.
void add_extras(peri::Output& output, const peri::cli::Tool& tool, const peri::Image& original,
                const peri::Frame* frame, const peri::MongrelResult& result,
                const peri::MongrelOptions& options, const peri::Device& device) {
  const auto wanted = [&](const char* flag) { return tool.jobs.extras.contains(flag); };
  if (wanted("--write-statistics")) {
    peri::Table table = peri::statistics_table(original, result.image, options, device);
    if (frame) table.prepend("frame", 1.0 * frame->index);
    output.extras["--write-statistics"] = table.to_csv();
  }
  if (wanted("--write-windows"))
    output.extras["--write-windows"] = peri::outline_windows(original, options.statistics.windows);
  if (options.snapshots)
    output.extras["--write-snapshots"] = peri::snapshot_sheet(original, result);
  if (wanted("--write-loss")) output.extras["--write-loss"] = peri::loss_chart(result);
}

}  // namespace

int main(int argc, char** argv) {
  peri::MongrelOptions options;
  peri::WindowOptions& windows = options.statistics.windows;
  peri::Device device;
  std::optional<std::string> start;
  Temporal temporal = Temporal::kSteady;
  peri::cli::Tool tool("mongrel", "Synthesize an image or video with another's pooled statistics");
  tool.footer(
      "Examples:\n  peri mongrel street.jpg -o mongrel.png --gaze 900,400 --scale 0.5\n"
      "  peri mongrel drive.mp4 -o mongrel.mkv --gaze gaze.csv --frames 0:100");
  tool.add_job_options();
  tool.add_video_options();
  tool.start_group("Video");
  tool.choice("--temporal", temporal,
              {{"steady", Temporal::kSteady}, {"independent", Temporal::kIndependent}},
              "Continue each frame from the last, or make each from noise");
  tool.video_flags = {"--temporal"};
  tool.start_group("Windows");
  tool.choice("--pooling", windows.pooling,
              {{"foveated", Pooling::kFoveated}, {"global", Pooling::kGlobal}},
              "Log-polar windows, or one window for texture synthesis");
  peri::cli::GazeFollower gaze(tool);
  peri::cli::bind_pooled_flags(tool, options.statistics);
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
    if (!start) start = options.resolved_start() == Start::kWhite ? "white" : "shaped";
    if (start == "white" || start == "shaped") {
      options.start = start == "white" ? Start::kWhite : Start::kShaped;
    } else {
      options.start_image = peri::read_image(*start);
      tool.depend_on("start", *start);
    }
    options.snapshots = tool.given("--write-snapshots");
    if (peri::has_image_extension(tool.jobs.output))
      options.format = peri::extension_of(tool.jobs.output);
    if (windows.pooling == Pooling::kGlobal) {
      tool.forbid({"--scale", "--aspect", "--overlap", "--fovea"}, "with --pooling global");
      tool.forbid(gaze.names(), "with --pooling global");
    }
    if (options.start_image) tool.forbid({"--seed"}, "with a start image");
    peri::cli::forbid_idle_pooled_flags(tool, options.statistics);
    gaze.resolve();
    windows.gaze = gaze.point;
    options.validate();
    options.iterations = options.resolved_iterations();
    options.tolerance = options.resolved_tolerance();
    device = peri::cli::in_float32(device);
    tool.resolve_device(device);

    peri::SteadyMongrels steady(options, device);
    tool.for_each_frame(
        [&](const peri::Image& original, peri::Frame* frame, const peri::Progress& progress) {
          if (frame) tool.forbid({"--write-snapshots", "--write-loss"}, "on a video");
          if (!frame && original.channels() == 1 && tool.given("--color") &&
              options.color != ColorMode::kGray)
            throw peri::OptionError("color", "has no effect on a grey image");
          windows.gaze = gaze.at(original.size(), frame);
          const peri::FrameMongrel result =
              frame && temporal == Temporal::kSteady
                  ? steady.next(original, frame->state, windows.gaze)
                  : peri::FrameMongrel{peri::make_mongrel(original, options, device, progress)};
          peri::Output output{result.image, peri::summarize(result)};
          if (frame) output.results["continuity"] = peri::name_of(result.continuity);
          output.results.update(gaze.facts());
          add_extras(output, tool, original, frame, result, options, device);
          return output;
        });
  });
}
