#pragma once
#include <ATen/core/Tensor.h>

namespace peri {

// Pooling of 2x2 squares on [batch, channels, height, width], without autograd. An odd last row or
// column is dropped. Float32 on the CPU takes one pass; anything else is composed.

enum class PoolKind { kMax, kAverage };

at::Tensor pool(const at::Tensor& x, PoolKind pooling);

/// From the gradient of pool(x) to that before the ReLU that made x. `added`, if defined, is a
/// further gradient of x.
at::Tensor unpool_gated(const at::Tensor& gradient, const at::Tensor& x, PoolKind pooling,
                        const at::Tensor& added);

}  // namespace peri
