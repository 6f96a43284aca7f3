#pragma once
#include <cmath>
#include <cstdlib>

#include "peri/core/rng.hpp"
#include "peri/features/vgg.hpp"
#include "peri/weights/backbone.hpp"
#include "support/support.hpp"

namespace peri::test {

/// Seeded weights that keep the activations' size from layer to layer.
inline Safetensors::Arrays seeded_weights(const Backbone& backbone) {
  Safetensors::Arrays arrays;
  Rng rng(1);
  const auto fill = [&](const std::string& name, std::vector<std::int64_t> shape, int count,
                        double gain) {
    arrays[name] = {std::move(shape), std::vector<float>(count)};
    for (float& value : arrays[name].values) value = static_cast<float>(rng.uniform(-gain, gain));
  };
  int in = 3;
  for (const std::string& layer : backbone.layers()) {
    if (layer.starts_with("pool")) continue;
    const int out = backbone.blocks[layer[4] - '1'].width;
    fill(layer + ".weight", {out, in, 3, 3}, 9 * in * out, std::sqrt(6.0 / (9 * in)));
    fill(layer + ".bias", {out}, out, 0.1);
    in = out;
  }
  return arrays;
}

/// VGG-16's layers with 16 channels each.
inline Backbone narrow_backbone() {
  Backbone backbone = Backbone::named("vgg16");
  for (auto& block : backbone.blocks) block.width = 16;
  for (auto* table : {&backbone.lpips, &backbone.channel_means, &backbone.channel_deviations})
    for (auto& [layer, values] : *table) values.resize(16);
  return backbone;
}

inline Vgg untrained_vgg(const Device& device = {.precision = Precision::kFloat32}) {
  return {narrow_backbone(), seeded_weights(narrow_backbone()), device};
}

/// For tests on the real vgg16. Without a network they are skipped, but never in CI.
class WithVgg16 : public testing::Test {
 protected:
  void SetUp() override {
    const Outcome fetched = scratch.run("peri weights fetch vgg16");
    if (fetched.status != 0 && std::getenv("CI") == nullptr) GTEST_SKIP() << fetched.err;
    ASSERT_EQ(fetched.status, 0) << fetched.err;
  }
  Scratch scratch;
};

}  // namespace peri::test
