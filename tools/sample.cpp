#include "common/sampling_flags.hpp"
#include "common/tool.hpp"
#include "peri/sampling/interpolate.hpp"

int main(int argc, char** argv) {
  peri::cli::Tool tool("sample", "Keep some of an image's pixels, and interpolate them linearly");
  tool.footer(
      "Example: peri sample photo.jpg -o foveated.png --gaze 1200,800 --write-mask mask.png");
  tool.add_job_options();
  tool.add_video_options();
  peri::cli::SamplingFlags sampling(tool);
  return tool.run(argc, argv, [&] {
    sampling.for_each_frame(sampling.sampler(),
                            [](const auto& image, const auto& mask, const auto&...) {
                              return peri::interpolate_linear(image, mask);
                            });
  });
}
