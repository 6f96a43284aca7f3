#pragma once
#include <ATen/core/Tensor.h>

namespace peri {

/// A convolution with stride 1 and zero padding that keeps the size, fused with what usually
/// follows it. It is differentiable, and so is its input's gradient, as a gradient penalty needs.
///
/// In float32 on the CPU, 1x1, 3x3 and 5x5 filters run on our own kernels (conv_kernels.hpp).
/// Everything else is composed of LibTorch's operations.
class Conv {
 public:
  Conv() = default;
  /// `weight` is [out, in, side, side] and `bias`, if any, [out]. They are prepared once, here, so
  /// a change to them needs a new Conv.
  explicit Conv(at::Tensor weight, at::Tensor bias = {});

  /// The convolution that takes the gradient of this one's sums to that of its input.
  Conv transposed() const;

  /// leaky_relu(conv(x) + bias, slope) + residual, channels last. A slope of 1 is no activation.
  at::Tensor operator()(const at::Tensor& x, float slope = 1,
                        const at::Tensor& residual = {}) const;

  /// The same through LibTorch alone, as a GPU runs it.
  at::Tensor composed(const at::Tensor& x, float slope = 1, const at::Tensor& residual = {}) const;

  // These two record no gradient.

  /// `count` rows of leaky_relu(conv(x) + bias, slope), from row `first`.
  at::Tensor rows(const at::Tensor& x, int first, int count, float slope) const;
  /// conv(x) + bias + residual, and 0 where gate <= 0: a step back through a layer and the ReLU
  /// before it. The residual and the gate may be undefined.
  at::Tensor gated(const at::Tensor& x, const at::Tensor& residual, const at::Tensor& gate) const;

 private:
  at::Tensor weight_;
  at::Tensor bias_;
  at::Tensor packed_;  ///< Undefined where our kernels do not apply.
};

}  // namespace peri
