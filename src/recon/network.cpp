#include "recon/network.hpp"

#include <cmath>

namespace peri {
namespace {

Design design_of(const Architecture& architecture, c10::ScalarType type, const LayerSource& layer) {
  architecture.validate();
  return architecture.kind == GeneratorKind::kPaper
             ? paper_design(architecture.mask_input, type, layer)
             : compact_design(architecture.widths, type, layer);
}

}  // namespace

Layer Layer::glorot(const std::string& name, int in, int out, int side) {
  return {name, in, out, side, std::sqrt(2.0 / (side * side * (in + out)))};
}

std::vector<Layer> list_layers(const std::function<void(const LayerSource&)>& build) {
  std::vector<Layer> layers;
  build([&](const Layer& layer) {
    layers.push_back(layer);
    return Conv();
  });
  return layers;
}

LayerSource layers_from(const Parameters& parameters, const c10::TensorOptions& options) {
  return [&parameters, type = options.dtype().toScalarType()](const Layer& layer) {
    return Conv(parameters.at(layer.name + ".weight").to(type),
                parameters.at(layer.name + ".bias").to(type));
  };
}

Safetensors::Arrays random_weights(const std::vector<Layer>& layers, Rng rng) {
  Safetensors::Arrays weights;
  for (const Layer& layer : layers) {
    std::vector<float> values(layer.out * layer.in * layer.side * layer.side);
    for (float& value : values) value = static_cast<float>(layer.deviation * rng.normal());
    weights[layer.name + ".weight"] = {layer.shape(), std::move(values)};
    weights[layer.name + ".bias"] = {{layer.out}, std::vector<float>(layer.out)};
  }
  return weights;
}

std::vector<Layer> layers_of(const Architecture& architecture) {
  return list_layers([&](const LayerSource& layer) { design_of(architecture, at::kFloat, layer); });
}

int side_multiple(const Architecture& architecture) {
  return design_of(architecture, at::kFloat, [](const Layer&) { return Conv(); }).multiple;
}

Network::Network(const Architecture& architecture, const Parameters& parameters,
                 const c10::TensorOptions& options)
    : design_(design_of(architecture, options.dtype().toScalarType(),
                        layers_from(parameters, options))),
      device_(options.device()) {}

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
