#pragma once
#include <string>
#include <utility>
#include <vector>

#include "peri/core/device.hpp"
#include "peri/core/table.hpp"
#include "peri/image/image.hpp"
#include "peri/pooling/windows.hpp"

namespace peri {

enum class VisualModel {
  kTexture,    ///< V2: Portilla and Simoncelli's statistics of the steerable pyramid.
  kEnergy,     ///< V1: the mean energy of each band, and the mean luminance.
  kLuminance,  ///< The mean luminance alone.
};

enum class Boundary {
  kMirror,    ///< The image is reflected at its edges.
  kCircular,  ///< Opposite edges meet, so that a texture tiles. Only some sizes allow it.
};

/// Which statistics are pooled, and where. The defaults are Freeman and Simoncelli's (2011).
struct PooledOptions {
  WindowOptions windows;
  VisualModel model = VisualModel::kTexture;
  int scales = 4;        ///< Octaves of the pyramid.
  int orientations = 4;  ///< Bands in each octave.
  int lags = 7;          ///< Side of the square of autocovariance lags; odd.
  Boundary boundary = Boundary::kMirror;
  void validate() const;  ///< Throws OptionError naming the first bad field.
};

/// How far two images' statistics are apart, in units of the larger local standard deviation.
struct PooledError {
  /// The root mean square in each family of statistics; windows count by their area.
  std::vector<std::pair<std::string, double>> families;
  double total = 0;  ///< The root mean square of those.
};

/// Is `test` a metamer of `reference`? Both are grey, or both are colour, and of one size.
[[nodiscard]] PooledError pooled_error(const Image& reference, const Image& test,
                                       const PooledOptions& options, const Device& device = {});

struct NamedImage {
  std::string name;
  const Image& image;
};

/// A row for each image and window, and a column for each statistic, for pixels from 0 to 1 and
/// bands at unit gain. The images are of one size and kind; the first decides the chroma axes.
[[nodiscard]] Table pooled_statistics(const std::vector<NamedImage>& images,
                                      const PooledOptions& options, const Device& device = {});

}  // namespace peri
