#pragma once
#include <ATen/core/Tensor.h>

namespace peri {

// Changes of resolution on [batch, channels, height, width]. Each keeps channels last, and has a
// deterministic gradient on every device.

/// Bilinear, by two, with pixel centres aligned and edges repeated.
at::Tensor upsample(const at::Tensor& x);
/// The same from shifts and weights. LibTorch's own has no deterministic gradient on CUDA.
at::Tensor upsample_by_shifts(const at::Tensor& x);

/// Each 2x2 square becomes one pixel, with channels ordered by row, column and old channel.
at::Tensor space_to_depth(const at::Tensor& x);
at::Tensor depth_to_space(const at::Tensor& x);

}  // namespace peri
