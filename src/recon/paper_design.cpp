// The generator of Surace et al. (section 4 and figure 5). Their released code has a LeakyReLU
// before the final tanh; the paper has none, and neither has this.
#include <ATen/TensorOperators.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>

#include <array>

#include "recon/network.hpp"
#include "tensor/resample.hpp"

namespace peri {
namespace {

constexpr float kPaperSlope = 0.2f;
constexpr std::array kFilters = {16, 32, 64, 128};
constexpr int kBlockReach = 4;  // Two 5x5 filters.

auto paper_block(const LayerSource& layer, const std::string& name, int in, int out) {
  const Conv first = layer(Layer::glorot(name + ".first", in, out, 5));
  const Conv second = layer(Layer::glorot(name + ".second", out, out, 5));
  const Conv shortcut = layer(Layer::glorot(name + ".shortcut", in, out, 1));
  return [=](const at::Tensor& x) {
    return second(first(x, kPaperSlope), kPaperSlope, shortcut(x, kPaperSlope));
  };
}

at::Tensor halved(const at::Tensor& x) { return at::avg_pool2d(x, 2); }

}  // namespace

Design paper_design(bool mask_input, c10::ScalarType type, const LayerSource& layer) {
  constexpr int kLevels = kFilters.size();
  Design design{{}, 2 << kLevels};
  auto& stages = design.stages;

  const auto entry = paper_block(layer, "encoder0", mask_input ? 4 : 3, kFilters[0]);
  stages.push_back({{Stage::kInterpolation, Stage::kMask}, 2, kBlockReach, [=](const Tensors& in) {
                      const at::Tensor x = in[0] * 2 - 1;
                      return halved(entry((mask_input ? at::cat({x, in[1]}, 1) : x).to(type)));
                    }});
  for (int i = 1; i < kLevels; ++i) {
    const auto encoder =
        paper_block(layer, "encoder" + std::to_string(i), kFilters[i - 1], kFilters[i]);
    stages.push_back({{i - 1}, 2 << i, kBlockReach << i, [=](const Tensors& in) {
                        return halved(encoder(in[0]));
                      }});
  }

  int channels = kFilters.back();
  const auto middle = paper_block(layer, "middle", channels, channels);
  stages.push_back(
      {{kLevels - 1}, 1 << kLevels, (kBlockReach + 2) << kLevels, [=](const Tensors& in) {
         return upsample(halved(middle(in[0])));
       }});

  for (int i = kLevels - 1; i >= 0; --i) {
    const auto decoder =
        paper_block(layer, "decoder" + std::to_string(i), channels + kFilters[i], kFilters[i]);
    channels = kFilters[i];
    const Conv output = i == 0 ? layer(Layer::glorot("output", channels, 3, 1)) : Conv();
    const int previous = static_cast<int>(stages.size()) - 1;
    stages.push_back({{previous, i}, 1 << i, (kBlockReach + 2) << i, [=](const Tensors& in) {
                        const at::Tensor x = decoder(upsample(at::cat(in, 1)));
                        return i > 0 ? x : (output(x).to(at::kFloat).tanh() + 1) / 2;
                      }});
  }
  return design;
}

}  // namespace peri
