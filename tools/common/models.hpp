#pragma once
#include "common/tool.hpp"
#include "peri/recon/reconstruct.hpp"

namespace peri::cli {

/// The model that the flag `field` names, with its checksum recorded under `key`. Only tools that
/// link LibTorch may include this.
inline Generator load_generator(Tool& tool, const char* field, const std::string& key,
                                const std::string& name, const Device& device) {
  const auto path = find_model(name, field);
  const auto model = Model::load(path);
  tool.protect(path);
  tool.record({{"sha256", {{key, model.sha256}}}});
  return Generator(model, device);
}

}  // namespace peri::cli
