// Walks the three messages of onnx.proto that lead to the weights. A Protocol Buffers or ONNX
// library would be loaded by every command, and would decode 500 MB of layers that we do not use.
#include "weights/onnx.hpp"

#include <algorithm>
#include <cstring>

#include "peri/core/error.hpp"

namespace peri {
namespace {

constexpr const char* kDamagedOnnx = "it is not a whole ONNX file";

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fu} << shift;
    if (byte < 0x80) return value;
  }
  throw Error(kDamagedOnnx);
}

/// The bytes of each occurrence of a field in a message.
std::vector<std::string_view> field_of(std::string_view message, std::uint64_t number) {
  enum Wire { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
  std::vector<std::string_view> found;
  while (!message.empty()) {
    const std::uint64_t key = take_varint(message), wire = key & 7;
    std::uint64_t length = wire == kFixed64 ? 8 : wire == kFixed32 ? 4 : ~std::uint64_t{0};
    if (wire == kDelimited) length = take_varint(message);
    if (std::string_view rest = message; wire == kVarint)
      length = (take_varint(rest), message.size() - rest.size());
    if (length > message.size()) throw Error(kDamagedOnnx);
    if (key >> 3 == number) found.push_back(message.substr(0, length));
    message.remove_prefix(length);
  }
  return found;
}

}  // namespace

Safetensors::Arrays decode_onnx(std::string_view bytes, const std::vector<std::string>& wanted) {
  constexpr int kGraph = 7, kInitializer = 5, kDims = 1, kFloatData = 4, kName = 8, kRawData = 9;
  Safetensors::Arrays arrays;
  for (const std::string_view graph : field_of(bytes, kGraph)) {
    for (const std::string_view tensor : field_of(graph, kInitializer)) {
      const auto name = field_of(tensor, kName);
      if (name.empty() || std::ranges::count(wanted, name[0]) == 0) continue;
      auto& [shape, values] = arrays[std::string(name[0])];
      for (std::string_view dims : field_of(tensor, kDims))
        while (!dims.empty()) shape.push_back(static_cast<std::int64_t>(take_varint(dims)));
      for (const int field : {kFloatData, kRawData}) {
        for (const std::string_view data : field_of(tensor, field)) {
          const std::size_t before = values.size(), count = data.size() / sizeof(float);
          values.resize(before + count);
          data.copy(reinterpret_cast<char*>(values.data() + before), count * sizeof(float));
        }
      }
    }
  }
  return arrays;
}

}  // namespace peri
