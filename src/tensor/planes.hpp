#pragma once
#include <ATen/core/Tensor.h>

#include "tensor/conv_kernels.hpp"

namespace peri {

/// Whether our own kernels take this tensor. Any other goes through LibTorch's operations.
inline bool has_kernels(const at::Tensor& x) { return x.is_cpu() && x.scalar_type() == at::kFloat; }

/// Views such as crops pass as they are, as long as their channels are adjacent.
inline at::Tensor channels_last(const at::Tensor& x) {
  return !x.defined() || x.stride(1) == 1 ? x : x.contiguous(at::MemoryFormat::ChannelsLast);
}

/// A kernel's view of a tensor whose channels are last. An undefined one has no data.
inline kernels::Planes planes_of(const at::Tensor& x) {
  if (!x.defined()) return {};
  const auto size = [&](int axis) { return static_cast<int>(x.size(axis)); };
  return {x.data_ptr<float>(), size(0),     size(2),    size(3), size(1),
          x.stride(0),         x.stride(2), x.stride(3)};
}

}  // namespace peri
