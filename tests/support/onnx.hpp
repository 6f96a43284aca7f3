#pragma once
#include "peri/core/files.hpp"
#include "support/backbones.hpp"

namespace peri::test {

/// An ONNX model whose graph holds `weights` under the backbone's own names, and one layer more.
/// Sets the backbone's size and checksum to the file's.
inline std::string onnx_file(Backbone& backbone, const Safetensors::Arrays& weights) {
  const auto varint = [](std::uint64_t value) {
    std::string bytes;
    for (; value >= 128; value >>= 7) bytes += static_cast<char>(value | 128);
    return bytes + static_cast<char>(value);
  };
  const auto number = [&](int field, std::uint64_t value) {
    return varint(field << 3) + varint(value);
  };
  const auto text = [&](int field, const std::string& bytes) {
    return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
  };
  const auto initializer = [&](const std::string& name, const Safetensors::Array& array,
                               int field) {
    std::string tensor;
    for (const std::int64_t length : array.shape) tensor += number(1, length);
    const std::string values(reinterpret_cast<const char*>(array.values.data()),
                             4 * array.values.size());
    return text(5, tensor + number(2, 1) + text(field, values) + text(8, name));
  };
  constexpr int kFloatData = 4, kRawData = 9;
  std::string graph = text(2, "vgg19") + initializer("fc6_b_0", {{2}, {1, 2}}, kRawData);
  for (const std::string& layer : backbone.layers())
    if (layer.starts_with("conv"))
      graph += initializer(layer + "_b_0", weights.at(layer + ".bias"), kRawData) +
               initializer(layer + "_w_0", weights.at(layer + ".weight"), kFloatData);
  const std::string file = number(1, 3) + text(2, "onnx-caffe2") + text(7, graph);
  backbone.source.bytes = file.size();
  backbone.source.sha256 = sha256(file);
  return file;
}

/// Seeded weights that begin as the Oxford network's do.
inline Safetensors::Arrays oxford_like_weights(const Backbone& backbone) {
  Safetensors::Arrays weights = seeded_weights(backbone);
  weights["conv1_1.bias"].values[0] = 0.73017758f;
  weights["conv1_1.bias"].values[1] = 0.06493629f;
  std::vector<float>& taps = weights["conv1_1.weight"].values;
  taps[0] = 0.34119523f, taps[9] = 0.46418372f, taps[18] = 0.39416704f;  // Blue, green, red.
  return weights;
}

}  // namespace peri::test
