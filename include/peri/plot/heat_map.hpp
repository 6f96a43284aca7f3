#pragma once
#include <string>
#include <vector>

#include "peri/image/image.hpp"

namespace peri {

struct HeatCell {
  Box box;  ///< In the backdrop's pixels.
  double value = 0;
  bool marked = false;  ///< With a dot.
};

struct HeatMapOptions {
  std::string label;
  double low = 0;  ///< The ends of the legend. Values beyond them take their colours.
  double high = 1;
  int longer_side = 1280;     ///< Of the picture, without its legend.
  std::vector<Box> outlines;  ///< In the backdrop's pixels.
};

/// Cells in colour over a grey copy of `backdrop`, above a legend.
[[nodiscard]] Image heat_map(const Image& backdrop, const std::vector<HeatCell>& cells,
                             const HeatMapOptions& options);
/// The same for a grey image whose black and white stand for the ends of the legend.
[[nodiscard]] Image heat_map(const Image& backdrop, const Image& heat,
                             const HeatMapOptions& options);

}  // namespace peri
