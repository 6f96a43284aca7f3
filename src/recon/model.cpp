#include "peri/recon/model.hpp"

#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/core/rng.hpp"
#include "peri/weights/stored.hpp"
#include "recon/network.hpp"

namespace peri {
namespace {

constexpr StoredFormat kModelFormat{"peri-model", 1};

Architecture parse_architecture(const Json& json) {
  try {
    Architecture architecture;
    if (json.at("generator") == "paper") {
      architecture.kind = GeneratorKind::kPaper;
      json.at("mask-input").get_to(architecture.mask_input);
    } else if (json.at("generator") == "compact") {
      json.at("widths").get_to(architecture.widths);
    } else {
      throw Error("unknown generator");
    }
    architecture.validate();
    return architecture;
  } catch (const std::exception&) {
    throw Error("this release cannot build its architecture, " + to_text(json));
  }
}

void check_shapes(const Model& model) {
  const auto check = [&](const std::string& name, const std::vector<std::int64_t>& shape) {
    if (const auto found = model.weights.find(name);
        found == model.weights.end() || found->second.shape != shape)
      throw Error(std::format("its architecture needs \"{}\" of shape {}", name, to_text(shape)));
  };
  const std::vector<Layer> layers = layers_of(model.architecture);
  for (const Layer& layer : layers) {
    check(layer.name + ".weight", layer.shape());
    check(layer.name + ".bias", {layer.out});
  }
  if (model.weights.size() != 2 * layers.size())
    throw Error("it has weights that its architecture does not use");
}

}  // namespace

void Architecture::validate() const {
  if (kind == GeneratorKind::kPaper) return;
  if (widths.size() < 2 || widths.size() > 6)
    throw OptionError("widths", "must be 2 to 6 numbers", widths.size());
  for (const int width : widths) check_range("widths", width, 1, 512);
}

Json Architecture::to_json() const {
  if (kind == GeneratorKind::kPaper) return {{"generator", "paper"}, {"mask-input", mask_input}};
  return {{"generator", "compact"}, {"widths", widths}};
}

Model Model::untrained(const Architecture& architecture, std::uint64_t seed) {
  return {architecture, random_weights(layers_of(architecture), Rng(seed))};
}

Model Model::load(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  return about(path, [&] {
    auto [description, arrays, version] = kModelFormat.decode(bytes);
    Model model{parse_architecture(description["architecture"]), std::move(arrays),
                description["training"], peri::sha256(bytes)};
    check_shapes(model);
    return model;
  });
}

void Model::save(const std::filesystem::path& path) const {
  kModelFormat.write(path,
                     {{{"architecture", architecture.to_json()}, {"training", training}}, weights});
}

std::int64_t Model::parameter_count() const {
  std::int64_t count = 0;
  for (const auto& [name, array] : weights) count += std::ssize(array.values);
  return count;
}

std::filesystem::path find_model(const std::string& name_or_path, const char* field) {
  const auto path = find_named(field, name_or_path, "data/models", ".safetensors");
  return std::filesystem::is_directory(path) ? path / "best.safetensors" : path;
}

}  // namespace peri
