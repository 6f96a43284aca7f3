#include "common/models.hpp"
#include "common/sampling_flags.hpp"
#include "peri/recon/method.hpp"

int main(int argc, char** argv) {
  using Kind = peri::MethodKind;
  peri::Method method;
  std::string model = peri::kDefaultModel;
  std::string near_model;
  std::string far_model;
  peri::Device device;
  peri::cli::Tool tool("reconstruct", "Sample an image as `peri sample` does, and rebuild it");
  tool.footer("Example: peri reconstruct photo.jpg -o rebuilt.png --gaze 1200,800");
  tool.add_job_options();
  tool.add_video_options();
  tool.choice("--method", method.kind,
              {{"network", Kind::kNetwork}, {"linear", Kind::kLinear}, {"blur", Kind::kBlur}},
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
    if (method.kind != Kind::kNetwork) {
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
    const auto load = [&](const char* field, const std::string& name) {
      return peri::cli::load_generator(tool, field, field, name, device);
    };
    if (pair) {
      method.generators = {load("near-model", near_model), load("far-model", far_model)};
    } else if (method.kind == Kind::kNetwork) {
      method.generators = {load("model", model)};
    }

    sampling.for_each_frame(sampler, method);
  });
}
