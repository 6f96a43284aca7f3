#pragma once
#include <ATen/core/Tensor.h>

namespace peri {

// Products over the channels of [batch, channels, height, width], without autograd. Matrices are
// [batch, channels, channels] and `center` is [channels], both in float32.

/// The sum over the pixels of (x - center) (x - center)^T.
at::Tensor gram(const at::Tensor& x, const at::Tensor& center);

/// Each pixel's x - center, times its image's symmetric matrix.
at::Tensor mix_channels(const at::Tensor& x, const at::Tensor& center, const at::Tensor& matrices);

}  // namespace peri
