#include "peri/recon/reconstruct.hpp"

#include "common/sampling_flags.hpp"
#include "common/tool.hpp"
#include "peri/sampling/interpolate.hpp"

namespace {

enum class Method { kNetwork, kLinear, kBlur };

peri::Generator load(peri::cli::Tool& tool, const char* key, const std::string& name,
                     const peri::Device& device) {
  const auto path = peri::find_model(name, key);
  const auto model = peri::Model::load(path);
  tool.protect(path);
  tool.record({{"sha256", {{key, model.sha256}}}});
  return peri::Generator(model, device);
}

}  // namespace

int main(int argc, char** argv) {
  auto method = Method::kNetwork;
  std::string model = peri::kDefaultModel;
  std::string near_model;
  std::string far_model;
  peri::Device device;
  peri::cli::Tool tool("reconstruct", "Sample an image as `peri sample` does, and rebuild it");
  tool.footer("Example: peri reconstruct photo.jpg -o rebuilt.png --gaze 1200,800");
  tool.add_job_options();
  tool.choice("--method", method,
              {{"network", Method::kNetwork}, {"linear", Method::kLinear}, {"blur", Method::kBlur}},
              "A network, or a baseline: Delaunay or Gaussian interpolation");
  tool.option("--model", model, "One generator for the whole periphery")->type_name("NAME|FILE");
  auto* near =
      tool.option("--near-model", near_model, "The near periphery's own")->type_name("FILE");
  auto* far = tool.option("--far-model", far_model, "The far periphery's own")->type_name("FILE");
  near->needs(far);
  far->needs(near);
  tool.add_device_options(device);
  peri::cli::SamplingFlags sampling(tool);

  return tool.run(argc, argv, [&] {
    const bool pair = tool.given("--near-model");
    if (method != Method::kNetwork) {
      tool.forbid({"--model", "--near-model", "--far-model"}, "without --method network");
      if (device.name != "auto" && device.name != "cpu")
        tool.forbid({"--device"}, "without --method network");
      if (device.precision == peri::Precision::kBfloat16)
        tool.forbid({"--precision"}, "without --method network");
      device = {"cpu", peri::Precision::kFloat32};
    }
    tool.forbid(pair ? std::vector<std::string>{"--model"}
                     : std::vector<std::string>{"--near-model", "--far-model"},
                "with --near-model");
    const peri::Sampler sampler = sampling.sampler(/*uses_regions=*/pair);
    tool.resolve_device(device);
    std::vector<peri::Generator> generators;
    if (pair) {
      generators = {load(tool, "near-model", near_model, device),
                    load(tool, "far-model", far_model, device)};
    } else if (method == Method::kNetwork) {
      generators = {load(tool, "model", model, device)};
    }

    tool.for_each_image([&](const peri::Image& image, const peri::Progress& progress) {
      const peri::Mask mask = sampler.mask(image.size());
      const auto rebuild = [&] {
        if (method == Method::kLinear) return peri::interpolate_linear(image, mask);
        if (method == Method::kBlur) return peri::interpolate_gaussian(image, mask);
        return pair
                   ? peri::reconstruct(generators[0], generators[1], image, mask, sampler, progress)
                   : peri::reconstruct(generators[0], image, mask, sampler, progress);
      };
      return sampling.output(rebuild(), image, mask);
    });
  });
}
