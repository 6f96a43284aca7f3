#pragma once
#include <vector>

#include "peri/image/image.hpp"

namespace peri {

/// Gaussian, with the edges mirrored. A sigma of 0 changes nothing.
[[nodiscard]] Image blur(const Image& image, double sigma_px);

/// The first bands of Burt and Adelson's Laplacian pyramid, finest first, each half the size of the
/// one before. Their values lie round 0.
[[nodiscard]] std::vector<Image> laplacian_bands(const Image& image, int count);

/// How much fine detail an image has, each as a root mean square.
struct Detail {
  double finest_band = 0;
  double second_band = 0;
  /// Of the differences along both axes at once, which peak at a checker pattern.
  double checker = 0;

  static Detail of(const Image& image);
  /// Each over the other's, or 1 where neither has any.
  Detail operator/(const Detail& other) const;
};

}  // namespace peri
