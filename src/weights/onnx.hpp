#pragma once
#include "peri/weights/safetensors.hpp"

namespace peri {

/// The float32 initialisers of an ONNX model that `wanted` names.
Safetensors::Arrays decode_onnx(std::string_view bytes, const std::vector<std::string>& wanted);

}  // namespace peri
