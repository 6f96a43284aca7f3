// Our generator: a residual UNet of 3x3 filters that works at half the resolution and below, and
// corrects the interpolation. It sees only local contrast, never brightness, so it has less to
// learn and loses nothing to bfloat16.
#include <ATen/TensorOperators.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/upsample_bilinear2d.h>

#include <cmath>

#include "recon/network.hpp"
#include "tensor/resample.hpp"

namespace peri {
namespace {

constexpr float kSlope = 0.1f;
constexpr int kMeanSide = 16;  // Contrast is taken against the mean over squares of this side.
constexpr double kContrastGain = 8;  // Brings a photograph's contrast to about unit variance.
constexpr int kFeatures = 4 * 7;     // Contrast, mask, and contrast at the samples, for 2x2 pixels.

Layer scaled(const std::string& name, int in, int out, int side, double gain = 1) {
  return {name, in, out, side, gain / std::sqrt(side * side * in)};
}

auto block(const LayerSource& layer, const std::string& name, int width) {
  const Conv first = layer(scaled(name + ".first", width, width, 3));
  const Conv second = layer(scaled(name + ".second", width, width, 3, 0.3));
  return [=](const at::Tensor& x) { return second(first(x, kSlope), 1, x); };
}

at::Tensor features(const at::Tensor& interpolation, const at::Tensor& mask,
                    const at::Tensor& mean) {
  const at::Tensor known = space_to_depth(mask);
  const auto by_pixel = [](const at::Tensor& x) {
    return x.permute({0, 2, 3, 1}).unflatten(3, {4, -1});
  };
  const at::Tensor contrast =
      (by_pixel(space_to_depth(interpolation)) - mean.permute({0, 2, 3, 1}).unsqueeze(3))
          .mul_(kContrastGain);
  return at::cat({contrast.flatten(3), (contrast * by_pixel(known)).flatten(3),
                  known.permute({0, 2, 3, 1})},
                 3)
      .permute({0, 3, 1, 2});
}

}  // namespace

Design compact_design(const std::vector<int>& widths, c10::ScalarType type,
                      const LayerSource& layer) {
  const int levels = static_cast<int>(widths.size());
  Design design{{}, std::max(kMeanSide, 1 << levels)};
  auto& stages = design.stages;
  const auto previous = [&] { return static_cast<int>(stages.size()) - 1; };
  const auto name = [](const char* part, int level) { return part + std::to_string(level); };

  stages.push_back({{Stage::kInterpolation}, 2, kMeanSide, [](const Tensors& in) {
                      return at::upsample_bilinear2d(
                          at::avg_pool2d(in[0], kMeanSide),
                          at::IntArrayRef{in[0].size(2) / 2, in[0].size(3) / 2}, false);
                    }});
  const Conv stem = layer(scaled("stem", kFeatures, widths[0], 3));
  const auto entry = block(layer, "encoder0", widths[0]);
  stages.push_back(
      {{Stage::kInterpolation, Stage::kMask, previous()}, 2, 3 * 2, [=](const Tensors& in) {
         return entry(stem(features(in[0], in[1], in[2]).to(type)));
       }});
  for (int i = 1; i < levels; ++i) {
    const Conv down = layer(scaled(name("down", i), 4 * widths[i - 1], widths[i], 1));
    const auto encoder = block(layer, name("encoder", i), widths[i]);
    stages.push_back({{previous()}, 2 << i, 2 * (2 << i), [=](const Tensors& in) {
                        return encoder(down(space_to_depth(in[0])));
                      }});
  }

  for (int i = levels - 2; i >= 0; --i) {
    const Conv up = layer(scaled(name("up", i), widths[i + 1], 4 * widths[i], 1));
    const auto decoder = block(layer, name("decoder", i), widths[i]);
    const auto decode = [=](const Tensors& in) {
      return decoder(depth_to_space(up(in[0])).add_(in[1]));
    };
    if (i > 0) {
      stages.push_back({{previous(), 1 + i}, 2 << i, 2 * (2 << i), decode});
      continue;
    }
    const Conv output = layer(scaled("output", widths[0], 4 * 3, 3, 0));
    stages.push_back({{previous(), 1, Stage::kInterpolation}, 1, 4 * 2, [=](const Tensors& in) {
                        return in[2].add(depth_to_space(output(decode(in))), 1 / kContrastGain);
                      }});
  }
  return design;
}

}  // namespace peri
