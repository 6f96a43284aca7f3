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
  std::map<std::string, Array> arrays;
  std::map<std::string, std::string> metadata;

  /// Throws Error, naming the cause, for anything but a whole file of float32 arrays.
  static Safetensors decode(std::string_view bytes);
  std::string encode() const;
};

}  // namespace peri
