#include "recon/network.hpp"

#include <ATen/ops/from_blob.h>

namespace peri {
namespace {

Design design_of(const Architecture& architecture, c10::ScalarType type, const LayerSource& layer) {
  architecture.validate();
  return architecture.kind == GeneratorKind::kPaper
             ? paper_design(architecture.mask_input, type, layer)
             : compact_design(architecture.widths, type, layer);
}

}  // namespace

Parameters to_parameters(const std::map<std::string, Safetensors::Array>& arrays,
                         c10::Device device) {
  Parameters parameters;
  for (const auto& [name, array] : arrays)
    parameters[name] =
        at::from_blob(const_cast<float*>(array.values.data()), array.shape, at::kFloat)
            .to(device, at::kFloat, /*non_blocking=*/false, /*copy=*/true);
  return parameters;
}

std::map<std::string, Safetensors::Array> to_arrays(const Parameters& parameters) {
  std::map<std::string, Safetensors::Array> arrays;
  for (const auto& [name, parameter] : parameters) {
    const at::Tensor tensor = parameter.detach().cpu().contiguous();
    const float* values = tensor.data_ptr<float>();
    arrays[name] = {tensor.sizes().vec(), {values, values + tensor.numel()}};
  }
  return arrays;
}

std::vector<Layer> layers_of(const Architecture& architecture) {
  std::vector<Layer> layers;
  design_of(architecture, at::kFloat, [&](const Layer& layer) {
    layers.push_back(layer);
    return Conv();
  });
  return layers;
}

int side_multiple(const Architecture& architecture) {
  return design_of(architecture, at::kFloat, [](const Layer&) { return Conv(); }).multiple;
}

Network::Network(const Architecture& architecture, const Parameters& parameters,
                 const c10::TensorOptions& options)
    : device_(options.device()) {
  const c10::ScalarType type = options.dtype().toScalarType();
  design_ = design_of(architecture, type, [&](const Layer& layer) {
    return Conv(parameters.at(layer.name + ".weight").to(type),
                parameters.at(layer.name + ".bias").to(type));
  });
}

at::Tensor Network::operator()(const at::Tensor& interpolation, const at::Tensor& mask) const {
  Tensors outputs;
  for (const Stage& stage : stages()) {
    Tensors inputs;
    for (const int input : stage.inputs)
      inputs.push_back(input == Stage::kInterpolation ? interpolation
                       : input == Stage::kMask        ? mask
                                                      : outputs[input]);
    outputs.push_back(stage.run(inputs));
  }
  return outputs.back();
}

}  // namespace peri
