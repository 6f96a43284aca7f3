#include "features/lpips.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/tensor.h>

#include <cmath>
#include <ranges>

#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"
#include "tensor/planes.hpp"

namespace peri {
namespace {

constexpr float kLeastNorm = 1e-10f;  // Added to a feature vector's length, as Zhang et al. do.

/// The weighted squared distance between two vectors' directions, and its gradient if wanted.
float direction_distance(const float* a, const float* b, const float* weights, int count,
                         float* gradient, float gain) {
  float a_square = 0, b_square = 0, sum = 0, along = 0;
#pragma omp simd reduction(+ : a_square, b_square)
  for (int c = 0; c < count; ++c) a_square += a[c] * a[c], b_square += b[c] * b[c];
  const float p = 1 / (std::sqrt(a_square) + kLeastNorm),
              q = 1 / (std::sqrt(b_square) + kLeastNorm);
#pragma omp simd reduction(+ : sum, along)
  for (int c = 0; c < count; ++c) {
    const float difference = p * a[c] - q * b[c];
    sum += weights[c] * difference * difference;
    along += weights[c] * difference * p * a[c];
  }
  if (gradient)
    for (int c = 0; c < count; ++c)
      gradient[c] = 2 * gain * p * (weights[c] * (p * a[c] - q * b[c]) - along * p * a[c]);
  return sum;
}

}  // namespace

Lpips::Lpips(Vgg vgg, int terms) : vgg_(std::move(vgg)) {
  if (vgg_.backbone().lpips.empty())
    throw OptionError("backbone", "must be vgg16 for LPIPS", vgg_.backbone().name);
  for (const auto& [name, weights] : vgg_.backbone().lpips | std::views::take(terms)) {
    const int layer = vgg_.network().index_of(name);
    weights_.resize(std::max(depth(), layer + 1));
    weights_[layer] = at::tensor(weights).view({1, -1, 1, 1}).to(vgg_.network().device());
  }
}

at::Tensor Lpips::layer_sum(int layer, const at::Tensor& a, const at::Tensor& b,
                            at::Tensor* gradient, double gain) const {
  const at::Tensor& weights = weights_[layer];
  if (!has_kernels(a) || a.stride(1) != 1 || b.stride(1) != 1) {
    const auto length = [](const at::Tensor& x) {
      return x.norm(2, 1, true, at::kFloat) + kLeastNorm;
    };
    const at::Tensor a_length = length(a), unit = a / a_length, difference = unit - b / length(b);
    const at::Tensor weighted = weights * difference;
    if (gradient)
      *gradient =
          (weighted.addcmul(unit, (weighted * unit).sum(1, true), -1) * (2 * gain / a_length))
              .to(a.scalar_type());
    return (weighted * difference).sum({1, 2, 3}, false, at::kDouble);
  }
  if (gradient) *gradient = at::empty_like(a, at::MemoryFormat::ChannelsLast);
  const kernels::Planes x = planes_of(a), y = planes_of(b),
                        out = gradient ? planes_of(*gradient) : kernels::Planes();
  const at::Tensor sums = at::empty({x.batch, x.height}, at::kDouble);
  auto* row_sums = sums.data_ptr<double>();
  const float* factors = weights.data_ptr<float>();
  parallel_for(sums.numel(), [&](std::int64_t line) {
    const int image = line / x.height, row = line % x.height;
    double sum = 0;
    for (int i = 0; i < x.width; ++i)
      sum += direction_distance(x.at(image, row, i), y.at(image, row, i), factors, x.channels,
                                out.data ? out.at(image, row, i) : nullptr, gain);
    row_sums[line] = sum;
  });
  return sums.sum(1);
}

at::Tensor Lpips::operator()(const at::Tensor& images, const at::Tensor& references) const {
  const VggNetwork& network = vgg_.network();
  const std::int64_t count = images.size(0);
  const bool learning = images.requires_grad() && at::GradMode::is_enabled();
  const Tensors both =
      network.forward(at::cat({images.detach(), references}), PoolKind::kMax, depth());
  Tensors own;
  for (const at::Tensor& activation : both) own.push_back(activation.narrow(0, 0, count));
  at::Tensor distances = images.new_zeros({count});
  const auto add_layer = [&](int layer) {
    at::Tensor gradient;
    if (!uses(layer)) return gradient;
    const double share = 1.0 / static_cast<double>(own[layer][0][0].numel());
    distances += share * layer_sum(layer, own[layer], both[layer].narrow(0, count, count),
                                   learning ? &gradient : nullptr, share);
    return gradient;
  };
  if (!learning) {
    for (int layer = 0; layer < depth(); ++layer) add_layer(layer);
    return distances;
  }
  const at::Tensor gradient = network.backward(own, PoolKind::kMax, add_layer);
  return distances + ((images - images.detach()) * gradient).sum({1, 2, 3});
}

}  // namespace peri
