// Our generator: a residual UNet of 3x3 filters that works at half the resolution and below, and
// corrects the interpolation. It sees only local contrast, never brightness, so it has less to
// learn and loses nothing to bfloat16.
#include <ATen/TensorOperators.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/max_pool2d.h>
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

/// From the squares' mean colour and density to half the resolution: the local mean, and in a
/// fourth channel a gate on the correction. It closes where interpolation has nothing to lose:
/// - where the squares round about are within a quarter of a level, so that flat areas stay exact;
/// - as the density rises from 20% to 40%.
at::Tensor surroundings(const at::Tensor& squares) {
  const at::Tensor means = squares.narrow(1, 0, 3);
  const auto highest = [](const at::Tensor& x) { return at::max_pool2d(x, 3, 1, 1); };
  const at::Tensor varied = ((highest(means) + highest(-means)).amax(1, true) * 1024).clamp_max(1);
  const at::Tensor sparse = ((0.4 - squares.narrow(1, 3, 1)) / 0.2).clamp(0, 1);
  const at::Tensor both =
      at::cat({means, varied * sparse}, 1).contiguous(at::MemoryFormat::ChannelsLast);
  constexpr int kFactor = kMeanSide / 2;
  return at::upsample_bilinear2d(
      both, at::IntArrayRef{kFactor * both.size(2), kFactor * both.size(3)}, false);
}

at::Tensor features(const at::Tensor& interpolation, const at::Tensor& mask,
                    const at::Tensor& around) {
  // As [batch, y, x, pixel of the 2x2, channel].
  const auto by_pixel = [](const at::Tensor& x) {
    return space_to_depth(x).permute({0, 2, 3, 1}).unflatten(3, {4, -1});
  };
  const at::Tensor mean = around.narrow(1, 0, 3).permute({0, 2, 3, 1}).unsqueeze(3);
  const at::Tensor known = by_pixel(mask);
  const at::Tensor contrast = (by_pixel(interpolation) - mean).mul_(kContrastGain);
  return at::cat({contrast.flatten(3), (contrast * known).flatten(3), known.flatten(3)}, 3)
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

  stages.push_back({{Stage::kInterpolation, Stage::kMask}, kMeanSide, 0, [](const Tensors& in) {
                      return at::cat(
                          {at::avg_pool2d(in[0], kMeanSide), at::avg_pool2d(in[1], kMeanSide)}, 1);
                    }});
  stages.push_back(
      {{previous()}, 2, 2 * kMeanSide, [](const Tensors& in) { return surroundings(in[0]); }});
  const int around = previous();
  const Conv stem = layer(scaled("stem", kFeatures, widths[0], 3));
  const auto entry = block(layer, "encoder0", widths[0]);
  stages.push_back(
      {{Stage::kInterpolation, Stage::kMask, around}, 2, 3 * 2, [=](const Tensors& in) {
         return entry(stem(features(in[0], in[1], in[2]).to(type)));
       }});
  const int skips = previous();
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
      stages.push_back({{previous(), skips + i}, 2 << i, 2 * (2 << i), decode});
      continue;
    }
    const Conv output = layer(scaled("output", widths[0], 4 * 3, 3, 0));
    stages.push_back(
        {{previous(), skips, around, Stage::kInterpolation}, 1, 4 * 2, [=](const Tensors& in) {
           const at::Tensor correction = output(decode(in)) * in[2].narrow(1, 3, 1);
           return in[3].add(depth_to_space(correction), 1 / kContrastGain);
         }});
  }
  return design;
}

}  // namespace peri
