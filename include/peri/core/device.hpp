#pragma once
#include <string>

namespace peri {

enum class Precision { kAuto, kFloat32, kBfloat16 };

/// Where and how LibTorch computes.
struct Device {
  std::string name = "auto";  ///< "auto", "cpu", "cuda" or "cuda:N".
  Precision precision = Precision::kAuto;
};

// These two are defined in the neural half.

/// Replaces each "auto" with what this machine does fastest. Throws if it has no such device.
Device resolve(const Device& device);
std::string libtorch_version();

}  // namespace peri
