#pragma once
#include <filesystem>
#include <string>

#include "peri/core/json.hpp"
#include "peri/weights/safetensors.hpp"

namespace peri {

/// A kind of safetensors file of our own. Its metadata holds "format", "version", and "peri": JSON
/// that describes the arrays. docs/formats.md has each version's fields.
struct StoredFormat {
  const char* name;
  int version;

  struct Content {
    Json description;
    Safetensors::Arrays arrays;
    int version = 0;  ///< Of the file that was read: this one or an earlier one.
  };

  void write(const std::filesystem::path& path, Content content) const;
  /// Throws Error for another format or a later version, or values that are not finite.
  Content decode(std::string_view bytes) const;
};

}  // namespace peri
