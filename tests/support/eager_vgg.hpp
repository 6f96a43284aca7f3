#pragma once
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/tensor.h>

#include "support/backbones.hpp"
#include "support/tensors.hpp"
#include "tensor/convert.hpp"

namespace peri::test {

/// Each layer's activation for an input in the network's own units, by plain LibTorch in double
/// precision, with autograd.
inline Parameters eager_vgg(const Backbone& backbone, const Safetensors::Arrays& weights,
                            at::Tensor x, bool average) {
  const Parameters tensors = to_parameters(weights, at::kCPU);
  Parameters activations;
  x = x.to(at::kDouble);
  for (const std::string& layer : backbone.layers()) {
    const auto weight = [&](const char* kind) { return tensors.at(layer + kind).to(at::kDouble); };
    if (layer.starts_with("conv")) {
      x = at::conv2d(x, weight(".weight"), weight(".bias"), 1, "same").relu();
    } else {
      x = average ? at::avg_pool2d(x, 2) : at::max_pool2d(x, 2);
    }
    activations[layer] = x;
  }
  return activations;
}

inline at::Tensor per_channel(const std::vector<float>& values) {
  return at::tensor(values).view({1, -1, 1, 1});
}

/// The same for `untrained_vgg` on RGB from 0 to 1.
inline Parameters eager_untrained_vgg(const at::Tensor& images, bool average) {
  return eager_vgg(
      narrow_backbone(), seeded_weights(narrow_backbone()),
      (images - per_channel({0.485f, 0.456f, 0.406f})) / per_channel({0.229f, 0.224f, 0.225f}),
      average);
}

}  // namespace peri::test
