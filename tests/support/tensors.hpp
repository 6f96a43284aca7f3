#pragma once
#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "peri/core/rng.hpp"

namespace peri::test {

inline at::Tensor noise_tensor(at::IntArrayRef shape, std::uint64_t seed) {
  Rng rng(seed);
  at::Tensor tensor = at::empty(shape);
  std::generate_n(tensor.data_ptr<float>(), tensor.numel(), [&] { return rng.normal(); });
  return tensor;
}

/// The largest difference, over the largest expected value.
inline double relative_error(const at::Tensor& actual, const at::Tensor& expected) {
  if (actual.sizes() != expected.sizes()) return HUGE_VAL;
  return ((actual - expected).abs().max() / expected.abs().max()).item<double>();
}

}  // namespace peri::test
