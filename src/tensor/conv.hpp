#pragma once
#include <ATen/core/Tensor.h>

namespace peri {

/// A convolution with stride 1 and zero padding that keeps the size, fused with what usually
/// follows it. It is differentiable once.
///
/// In float32 on the CPU, 1x1, 3x3 and 5x5 filters run on our own kernels (conv_kernels.hpp).
/// Everything else is composed of LibTorch's operations.
class Conv {
 public:
  Conv() = default;
  /// `weight` is [out, in, side, side] and `bias` [out]. They are prepared once, here, so a change
  /// to them needs a new Conv.
  Conv(at::Tensor weight, at::Tensor bias);

  /// leaky_relu(conv(x) + bias, slope) + residual, channels last. A slope of 1 is no activation.
  at::Tensor operator()(const at::Tensor& x, float slope = 1,
                        const at::Tensor& residual = {}) const;

  /// The same through LibTorch alone, as a GPU runs it.
  at::Tensor composed(const at::Tensor& x, float slope = 1, const at::Tensor& residual = {}) const;

 private:
  at::Tensor weight_;
  at::Tensor bias_;
  at::Tensor packed_;  ///< Undefined where our kernels do not apply.
};

}  // namespace peri
