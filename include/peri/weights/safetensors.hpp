#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace peri {

/// Named float32 arrays and text, as Hugging Face's safetensors format stores them.
struct Safetensors {
  struct Array {
    std::vector<std::int64_t> shape;
    std::vector<float> values;  ///< The last axis runs fastest.
  };
  using Arrays = std::map<std::string, Array>;
  Arrays arrays;
  std::map<std::string, std::string> metadata;

  /// Throws Error, naming the cause, for anything but a whole file of float32 arrays. If
  /// `only` names some, the others need not be there.
  static Safetensors decode(std::string_view bytes, const std::vector<std::string>& only = {});
  std::string encode() const;
};

}  // namespace peri
