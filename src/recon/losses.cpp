#include "recon/losses.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <cmath>

namespace peri {
namespace {

using at::Tensor;

Tensor mean_square(const Tensor& x) { return x.square().mean({1, 2, 3}); }

/// Filters with [1 4 6 4 1] / 16, mirrored at the ends, and keeps every other value.
Tensor reduce(const Tensor& x, int axis) {
  const std::int64_t length = x.size(axis);
  const auto at = [&](std::int64_t i) { return x.narrow(axis, i % length, 1); };
  const Tensor padded = at::cat({at(2), at(1), x, at(length - 2)}, axis);
  const auto tap = [&](int i) { return padded.slice(axis, i, i + length - 1, 2); };
  return ((tap(0) + tap(4)).add(tap(1) + tap(3), 4).add(tap(2), 6)) / 16;
}

/// Doubles the length with the same filter.
Tensor expand(const Tensor& x, int axis) {
  const std::int64_t length = x.size(axis);
  const Tensor padded =
      at::cat({x.narrow(axis, 1 % length, 1), x, x.narrow(axis, length - 1, 1)}, axis);
  const Tensor before = padded.narrow(axis, 0, length);
  const Tensor after = padded.narrow(axis, 2, length);
  return at::stack({(before + after).add(x, 6) / 8, (x + after) / 2}, axis + 1)
      .flatten(axis, axis + 1);
}

/// Over the square of this radius round each pixel, with zeros outside the image.
Tensor box_sum(const Tensor& x, int radius) {
  Tensor sum = at::constant_pad_nd(x, {radius, radius, radius, radius});
  for (const int axis : {2, 3}) {
    const Tensor lines = sum;
    sum = lines.narrow(axis, 0, x.size(axis));
    for (int i = 1; i <= 2 * radius; ++i) sum = sum + lines.narrow(axis, i, x.size(axis));
  }
  return sum;
}

}  // namespace

std::vector<Tensor> laplacian_pyramid(const Tensor& x, int bands) {
  std::vector<Tensor> levels = {x};
  for (int i = 0; i < bands; ++i) {
    Tensor low = reduce(reduce(levels.back(), 2), 3);
    levels.back() = levels.back() - expand(expand(low, 3), 2);
    levels.push_back(std::move(low));
  }
  return levels;
}

Tensor laplacian_loss(const Tensor& error, int peak) {
  constexpr int kBands = 4;
  const std::vector<Tensor> levels = laplacian_pyramid(error, kBands);
  Tensor sum = at::zeros({error.size(0)}, error.options());
  double total = 0;
  for (int i = 0; i <= kBands; ++i) {
    const double weight = std::exp(-(i - peak) * (i - peak) / 2.0);
    sum = sum.add(mean_square(levels[i]), weight);
    total += weight;
  }
  return sum / total;
}

Tensor dot_loss(const Tensor& image, const Tensor& mask) {
  const Tensor lone = mask * (box_sum(mask, 3) == 1);
  const Tensor detail = image - box_sum(image, 2) / box_sum(at::ones_like(mask), 2);
  return (detail.square() * box_sum(lone, 2)).mean({1, 2, 3});
}

Tensor generator_loss(const Tensor& output, const Batch& batch, const LossOptions& options) {
  constexpr double kSquaredRange = 4;  // The paper's images run from -1 to 1.
  constexpr double kLeastError =
      3e-4;  // About 35 dB: flatter examples are not weighted up further.
  const Tensor error = output - batch.truth;
  Tensor loss = options.l2_weight * mean_square(error);
  if (options.laplacian_weight > 0)
    loss = loss.add(laplacian_loss(error, options.laplacian_peak), options.laplacian_weight);
  if (options.dot_weight > 0) loss = loss.add(dot_loss(output, batch.mask), options.dot_weight);
  if (!options.balance) return kSquaredRange * loss.mean();
  return (loss / (mean_square(batch.interpolation - batch.truth) + kLeastError)).mean();
}

}  // namespace peri
