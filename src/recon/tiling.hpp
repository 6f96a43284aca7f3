#pragma once
#include <functional>

#include "peri/core/progress.hpp"
#include "peri/image/mask.hpp"
#include "recon/network.hpp"

namespace peri {

struct TileJob {
  const Image& interpolation;  ///< Grey or RGB.
  const Mask& mask;
  const Mask& wanted;  ///< Tiles without any of these pixels are not computed.
  /// Receives each tile of the output, with the interpolation's channels, on several threads.
  std::function<void(const Box&, const Image&)> receive;
  int side = 0;  ///< Of the finest tiles, in pixels; 0 suits the device.
};

/// Gives what the network would on the whole image, padded by repeating its last row and column,
/// with no seams. Each stage runs once on each tile that a later one needs, and tiles are dropped
/// behind the band of rows in hand, so memory grows only with the image's width.
void run_in_tiles(const Network& network, const TileJob& job, const Progress& progress = {});

}  // namespace peri
