#pragma once
#include <ATen/core/Tensor.h>

#include "peri/image/image.hpp"
#include "peri/image/mask.hpp"
#include "peri/weights/safetensors.hpp"

namespace peri {

/// [1, channels, height, width], float, channels last. It shares the image's memory.
at::Tensor as_tensor(const Image& image);
/// [1, 1, height, width] bytes. It shares the mask's memory.
at::Tensor as_tensor(const Mask& mask);

/// Copies [1, channels, height, width] from any device, clamped to [0, 1].
Image to_image(const at::Tensor& tensor, int bit_depth = 8);

/// Tensors by name: "layer.weight" and "layer.bias".
using Parameters = std::map<std::string, at::Tensor>;
using Tensors = std::vector<at::Tensor>;

Parameters to_parameters(const Safetensors::Arrays& arrays, c10::Device device);
Safetensors::Arrays to_arrays(const Parameters& parameters);

}  // namespace peri
