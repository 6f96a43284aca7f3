#pragma once
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "peri/core/geometry.hpp"

namespace peri {

struct ObjectBox {
  std::string id;
  std::string kind;  ///< Such as "pedestrian".
  Box box;           ///< It may reach beyond the frame.
};

/// By frame, counted from 0.
using ObjectBoxes = std::map<std::int64_t, std::vector<ObjectBox>>;

/// Reads MOTChallenge's rows, with or without a header: frame, id, left, top, width, height, and
/// then either confidence, class and visibility, or no class. Its frames and pixels count from 1.
[[nodiscard]] ObjectBoxes read_boxes(const std::filesystem::path& path);

}  // namespace peri
