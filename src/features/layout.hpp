#pragma once
#include <vector>

#include "peri/features/pooled.hpp"

namespace peri {

/// Where an image lies on the grid of its pyramid, and its windows on every level of that.
struct Layout {
  struct Level {
    Size grid;
    Box region;  ///< Holds all the windows; its sides and corners are multiples of 8.
    std::vector<Window> windows;
  };

  /// Throws Error if the image is too small or too large, or cannot have a circular boundary.
  Layout(Size size, const PooledOptions& options);

  Size grid() const { return levels[0].grid; }

  Box image;
  std::vector<Level> levels;  ///< The finest first; the last holds only the lowpass.
};

}  // namespace peri
