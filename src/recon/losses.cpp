#include "recon/losses.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/fft_rfft2.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/view_as_real.h>
#include <ATen/ops/zeros.h>

#include <cmath>
#include <numbers>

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

constexpr double kLeastPower = 1e-8;  // Keeps a root's gradient finite.

/// A band of this level as [batch, channels, down, across, y, x].
Tensor squares_of(const Tensor& band, int level) {
  const int side = kPooledSide >> level;
  return band.unflatten(3, {-1, side}).unflatten(2, {-1, side}).transpose(3, 4);
}

Tensor square_rms(const Tensor& squares) {
  return (squares.square().mean({-2, -1}) + kLeastPower).sqrt();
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

Tensors detail_bands(const Tensor& images) {
  const Tensors rgb = images.unbind(1);
  Tensors bands = laplacian_pyramid(at::stack({(rgb[0] + rgb[1] + rgb[2]) / std::numbers::sqrt3,
                                               (rgb[0] - rgb[2]) / std::numbers::sqrt2,
                                               (rgb[0] + rgb[2]).add(rgb[1], -2) / std::sqrt(6.0)},
                                              1),
                                    3);
  bands.pop_back();
  return bands;
}

Tensor band_loss(const Tensors& bands, const Tensors& target) {
  Tensor sum = bands[0].new_zeros({bands[0].size(0)});
  for (int i = 0; i < std::ssize(bands); ++i) {
    const auto amplitude = [&](const Tensor& band) { return square_rms(squares_of(band, i)); };
    const Tensor excess = amplitude(bands[i]) - amplitude(target[i]);
    sum = sum + excess.abs().sub(excess, 0.25).mean({1, 2, 3});
  }
  return sum;
}

Tensor spectrum_loss(const Tensors& bands, const Tensors& target) {
  Tensor sum = bands[0].new_zeros({bands[0].size(0)});
  for (int i = 0; i < 2; ++i) {
    const auto magnitude = [&](const Tensor& band) {
      const Tensor spectrum = at::fft_rfft2(squares_of(band, i), std::nullopt, {-2, -1}, "ortho");
      return (at::view_as_real(spectrum).square().sum(-1) + kLeastPower).sqrt();
    };
    sum = sum + square_rms(magnitude(bands[i]) - magnitude(target[i])).mean({1, 2, 3});
  }
  return sum;
}

Tensor grid_loss(const Tensor& error) {
  constexpr int kPeriod = 8;
  const Tensor cell = error.unflatten(3, {-1, kPeriod}).unflatten(2, {-1, kPeriod}).mean({2, 4});
  return square_rms(cell - cell.mean({-2, -1}, true)).mean(1);
}

Tensor checker_loss(const Tensor& error) {
  return square_rms(error.diff(2, 2).diff(2, 3) / 16).mean(1);
}

void Loss::add(const std::string& name, double weight, const Tensor& per_image) {
  const Tensor mean = per_image.mean();
  terms[name] = mean.detach();
  total = total.defined() ? total.add(mean, weight) : weight * mean;
}

Loss generator_loss(const Tensor& output, const Batch& batch, const LossOptions& options,
                    const Lpips* lpips) {
  constexpr double kRange = 2;          // The paper's images run from -1 to 1.
  constexpr double kLeastError = 3e-4;  // About 35 dB: flatter examples count no more than this.
  const Tensor error = output - batch.truth;
  const auto squared = [&](const Tensor& term) {
    if (!options.balance) return kRange * kRange * term;
    return term / (mean_square(batch.interpolation - batch.truth) + kLeastError);
  };
  Loss loss;
  if (options.l2_weight > 0) loss.add("l2", options.l2_weight, squared(mean_square(error)));
  if (options.laplacian_weight > 0)
    loss.add("laplacian", options.laplacian_weight,
             squared(laplacian_loss(error, options.laplacian_peak)));
  if (options.dot_weight > 0)
    loss.add("dot", options.dot_weight, squared(dot_loss(output, batch.mask)));
  if (options.l1_weight > 0)
    loss.add("l1", options.l1_weight, kRange * error.abs().mean({1, 2, 3}));
  if (options.grid_weight > 0) loss.add("grid", options.grid_weight, kRange * grid_loss(error));
  if (options.checker_weight > 0)
    loss.add("checker", options.checker_weight, kRange * checker_loss(error));
  if (options.lpips_weight > 0)
    loss.add("lpips", options.lpips_weight, (*lpips)(output, batch.truth));
  if (options.band_weight + options.spectrum_weight == 0) return loss;
  const Tensors bands = detail_bands(output), target = detail_bands(batch.truth);
  if (options.band_weight > 0)
    loss.add("band", options.band_weight, kRange * band_loss(bands, target));
  if (options.spectrum_weight > 0)
    loss.add("spectrum", options.spectrum_weight, kRange * spectrum_loss(bands, target));
  return loss;
}

}  // namespace peri
