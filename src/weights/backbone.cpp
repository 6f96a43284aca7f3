#include "peri/weights/backbone.hpp"

#include <algorithm>
#include <cmath>

#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/core/json.hpp"
#include "weights/onnx.hpp"

namespace peri {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Backbone::Block, convolutions, width)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Backbone::Source, path, bytes, sha256, tensors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Backbone::Landmark, array, index, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Backbone, description, licence, blocks, bgr, range,
                                                mean, deviation, source, landmarks, lpips,
                                                channel_means, channel_deviations)

namespace {

constexpr const char* kBackboneFolder = "data/backbones";

void check_is_published_file(const Backbone& backbone, std::string_view bytes) {
  if (bytes.size() == backbone.source.bytes && sha256(bytes) == backbone.source.sha256) return;
  const std::string expected = std::format("the published weights of {}", backbone.name);
  const std::string cause = describe_wrong_file(bytes, expected);
  if (!cause.starts_with("it is not")) throw Error(cause);
  throw Error(bytes.size() < backbone.source.bytes
                  ? std::format("it is cut short or another file: {} bytes, where {} need {}",
                                bytes.size(), expected, backbone.source.bytes)
                  : cause + ": its SHA-256 differs");
}

}  // namespace

std::vector<std::string> Backbone::names() {
  std::vector<std::string> found;
  for (const auto& file : std::filesystem::directory_iterator(shipped_path(kBackboneFolder)))
    if (file.path().extension() == ".json") found.push_back(file.path().stem());
  std::ranges::sort(found);
  return found;
}

Backbone Backbone::named(const std::string& name) {
  if (const auto known = names(); std::ranges::count(known, name) == 0)
    throw OptionError("backbone", "must be one of " + to_text(known), name);
  auto backbone =
      Json::parse(read_file(shipped_path(kBackboneFolder) / (name + ".json"))).get<Backbone>();
  backbone.name = name;
  return backbone;
}

std::vector<std::string> Backbone::layers() const {
  std::vector<std::string> all;
  for (std::size_t block = 1; block <= blocks.size(); ++block) {
    for (int i = 1; i <= blocks[block - 1].convolutions; ++i)
      all.push_back(std::format("conv{}_{}", block, i));
    all.push_back(std::format("pool{}", block));
  }
  return all;
}

Safetensors::Arrays Backbone::extract(std::string_view bytes) const {
  bytes = bytes.substr(0, source.bytes);
  check_is_published_file(*this, bytes);
  Safetensors::Arrays stored = source.path.ends_with(".onnx")
                                   ? decode_onnx(bytes, source.tensors)
                                   : Safetensors::decode(bytes, source.tensors).arrays;
  Safetensors::Arrays arrays;
  const auto take = [&](const std::string& key, const std::vector<std::int64_t>& shape) {
    const std::string& tensor = source.tensors.at(arrays.size());
    const Safetensors::Array& array = arrays[key] = std::move(stored[tensor]);
    if (array.shape != shape ||
        std::ssize(array.values) != shape[0] * (shape.size() > 1 ? 9 * shape[1] : 1))
      throw Error(std::format("it has no \"{}\" of shape {}", tensor, to_text(shape)));
  };
  int in = 3;
  std::size_t block = 0;
  for (const std::string& layer : layers()) {
    if (layer.starts_with("pool")) {
      ++block;
      continue;
    }
    take(layer + ".weight", {blocks[block].width, in, 3, 3});
    in = blocks[block].width;
    take(layer + ".bias", {in});
  }
  for (const auto& [array, index, value] : landmarks)
    if (const double found = arrays.at(array).values.at(index); std::abs(found - value) > 1e-6)
      throw Error(std::format("value {} of {} is {:.8f}, not {}, so its channel order is unknown",
                              index, array, found, value));
  return arrays;
}

}  // namespace peri
