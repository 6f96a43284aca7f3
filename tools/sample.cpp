#include "common/sampling_flags.hpp"
#include "common/tool.hpp"
#include "peri/sampling/interpolate.hpp"

int main(int argc, char** argv) {
  peri::cli::Tool tool("sample", "Keep some of an image's pixels, and interpolate them linearly");
  tool.footer(
      "Example: peri sample photo.jpg -o foveated.png --gaze 1200,800 --write-mask mask.png");
  tool.add_job_options();
  peri::cli::SamplingFlags sampling(tool);
  return tool.run(argc, argv, [&] {
    const peri::Sampler sampler = sampling.sampler();
    tool.for_each_image([&](const peri::Image& image, const peri::Progress&) {
      const peri::Mask mask = sampler.mask(image.size());
      return sampling.output(peri::interpolate_linear(image, mask), image, mask);
    });
  });
}
