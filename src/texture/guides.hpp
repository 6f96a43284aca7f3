#pragma once
#include "peri/core/rng.hpp"
#include "peri/image/mask.hpp"

namespace peri {

/// Exactly round(percent / 100 * pixels) random pixels. With one generator, a larger share holds
/// every pixel of a smaller one.
Mask random_guides(Size size, double percent, Rng rng);

/// What the guides alone say about an image. It reads no other pixel.
struct Guidance {
  /// There is at least one guide.
  Guidance(const Image& exemplar, const Mask& guides);

  Image spread;    ///< The guides' normalised Gaussian mean.
  Image contrast;  ///< Grey: their root mean square difference from that, round about.
  Image chroma;    ///< Grey: the same for their colour alone.
};

}  // namespace peri
