#pragma once
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "peri/core/json.hpp"
#include "peri/weights/safetensors.hpp"

namespace peri {

enum class GeneratorKind {
  kCompact,  ///< Ours: one small network for every density.
  kPaper,    ///< The UNet of Surace et al. (figure 5), trained for one density.
};

struct Architecture {
  GeneratorKind kind = GeneratorKind::kCompact;
  /// kCompact: the channels at 1/2, 1/4, ... of the resolution.
  std::vector<int> widths = {32, 48, 64, 96};
  /// kPaper: whether the mask is a fourth input channel, as on the left of figure 6.
  bool mask_input = false;

  void validate() const;
  Json to_json() const;
};

/// A generator's architecture and weights: what a model file holds.
struct Model {
  Architecture architecture;
  Safetensors::Arrays weights;
  Json training = Json::object();  ///< How it was made.
  std::string sha256;              ///< Of the file that it was loaded from.

  /// With seeded random weights.
  static Model untrained(const Architecture& architecture, std::uint64_t seed);
  /// Throws Error for a file that is damaged, not a model, or from a later release.
  static Model load(const std::filesystem::path& path);
  void save(const std::filesystem::path& path) const;

  std::int64_t parameter_count() const;
};

inline constexpr const char* kDefaultModel = "perceptual";

/// A shipped model by name, a user's file, or the best model of a training run's folder. `field`
/// names the option in an error.
std::filesystem::path find_model(const std::string& name_or_path, const char* field = "model");

}  // namespace peri
