#pragma once
#include "features/cells.hpp"
#include "features/pool_plan.hpp"

namespace peri {

/// What the CPU's pooling kernels share. Bands are [band][row][column] over the cells' region, and
/// moments are [window][plan.columns()]; gradients have the same shapes.
struct PoolKernel {
  PoolKernel(const Cells& windows, const PoolPlan& what);

  /// Fills the moments up to the lags, and keeps the lagged planes for the next two.
  void pool_moments(const float* bands, float* moments);
  void pool_lags(float* moments);

  /// Starts a gradient with the part that comes through the lags...
  void unpool_lags(const float* moments, const float* moment_gradient);
  /// ...and finishes it. It leaves alone the bands that the plan does not read.
  void unpool_moments(const float* bands, const float* moments, const float* moment_gradient,
                      float* band_gradient);

  /// Where a cell of a lagged plane starts in `lagged` and `lagged_gradient`.
  std::size_t lagged_offset(int index, int x, int y) const {
    return (index * cells.size.area() + y * cells.size.width + x) * Cells::kPixels;
  }

  const Cells& cells;
  const PoolPlan& plan;
  Buffer<float> lagged, lagged_gradient;
  Buffer<float> partial;  ///< [piece][plan.columns()]
};

}  // namespace peri
