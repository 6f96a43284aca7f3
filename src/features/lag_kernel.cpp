// Autocovariances. For each piece and plane, q is written to a tile with a border of one cell,
// which stays in the first-level cache. Every vector loaded from it then serves all four rows of a
// cell.
#include <algorithm>

#include "features/pool_kernel.hpp"
#include "peri/core/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/lag_kernel.cpp"
#include <hwy/foreach_target.h>

#include "features/eight-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::HWY_NAMESPACE {
namespace {

constexpr int kRows = Cells::kHeight;
constexpr int kStride = (Cells::kBlockColumns + 2) * Cells::kWidth;

/// One piece of one lagged plane, centred and weighted.
class Tile {
 public:
  Tile(const PoolKernel& kernel, const Cells::Piece& piece) : kernel_(kernel), piece_(piece) {
    for (const Cells::Neighbor& blank : piece.blank)
      for (int row = 0; row < kRows; ++row) store({}, at(blank.x, blank.y) + row * kStride);
  }

  void fill(int index, float mean) {
    for (int cell = piece_.first; cell < piece_.last; ++cell) fill(index, mean, cell, at(cell));
    for (const Cells::Neighbor& next : piece_.halo)
      fill(index, mean, next.cell, at(next.x, next.y));
  }

  float* at(int cell) {
    const Cells::Cell& place = kernel_.cells.cells[cell];
    return at(static_cast<unsigned>(place.x) % Cells::kBlockColumns,
              static_cast<unsigned>(place.y) % Cells::kBlockRows);
  }

 private:
  float* at(int x, int y) { return values_ + (y + 1) * kRows * kStride + (x + 1) * Cells::kWidth; }

  HWY_INLINE void fill(int index, float mean, int cell, float* to) {
    const Cells::Cell& place = kernel_.cells.cells[cell];
    const float* from = &kernel_.lagged[kernel_.lagged_offset(index, place.x, place.y)];
    const float* roots = kernel_.cells.root(cell);
    for (int row = 0; row < kRows; ++row)
      store(load(roots + 8 * row) * (load(from + 8 * row) - splat(mean)), to + row * kStride);
  }

  const PoolKernel& kernel_;
  const Cells::Piece& piece_;
  alignas(64) float values_[(Cells::kBlockRows + 2) * kRows * kStride];
};

/// Writes the sums at the lags (x, First) to (x, Last), and returns their end.
template <int First, int Last>
float* correlate(Tile& tile, const Cells::Piece& piece, int x, float* out) {
  Eight sums[Last - First + 1] = {};
  for (int cell = piece.first; cell < piece.last; ++cell) {
    const float* q = tile.at(cell);
    Eight own[kRows];
    for (int row = 0; row < kRows; ++row) own[row] = load(q + row * kStride);
    HWY_UNROLL(12)
    for (int y = First; y < Last + kRows; ++y) {
      const Eight other = load(q + y * kStride + x);
      HWY_UNROLL(4)
      for (int row = 0; row < kRows; ++row)
        if (const int lag = y - row; lag >= First && lag <= Last)
          sums[lag - First] = mul_add(own[row], other, sums[lag - First]);
    }
  }
  HWY_UNROLL(9)
  for (const Eight& total : sums) *out++ = sum(total);
  return out;
}

/// Adds sqrt(w) times the tile filtered by `taps`, [x][y], to the plane's gradient. Returns the sum
/// of what it added, which the mean must take back.
template <int Radius>
float convolve(PoolKernel& kernel, Tile& tile, const Cells::Piece& piece, int index,
               const float* taps) {
  constexpr int kSide = 2 * Radius + 1;
  Eight added = {};
  for (int cell = piece.first; cell < piece.last; ++cell) {
    const float* q = tile.at(cell);
    Eight sums[2][kRows] = {};  // Two sets, to hide the latency of each addition.
    HWY_UNROLL(1)
    for (int x = 0; x < kSide; ++x) {
      Eight column[kSide];
      HWY_UNROLL(9)
      for (int y = 0; y < kSide; ++y) column[y] = splat(taps[x * kSide + y]);
      HWY_UNROLL(12)
      for (int y = 0; y < kSide + kRows - 1; ++y) {
        const Eight value = load(q + (y - Radius) * kStride + x - Radius);
        HWY_UNROLL(4)
        for (int row = 0; row < kRows; ++row)
          if (const int tap = y - row; tap >= 0 && tap < kSide)
            sums[y % 2][row] = mul_add(column[tap], value, sums[y % 2][row]);
      }
    }
    const Cells::Cell& place = kernel.cells.cells[cell];
    float* to = &kernel.lagged_gradient[kernel.lagged_offset(index, place.x, place.y)];
    const float* roots = kernel.cells.root(cell);
    HWY_UNROLL(4)
    for (int row = 0; row < kRows; ++row) {
      const Eight gradient = load(roots + 8 * row) * (sums[0][row] + sums[1][row]);
      store(load(to + 8 * row) + gradient, to + 8 * row);
      added = added + gradient;
    }
  }
  return sum(added);
}

/// Without a gradient it sets each piece's lags. With one it sets the block's lagged_gradient, and
/// leaves what convolve returned at the start of each piece's row.
template <int Radius>
void run_block(PoolKernel& kernel, const Cells::Block& block, const float* moments,
               const float* gradient) {
  constexpr int kTaps = (2 * Radius + 1) * (2 * Radius + 1), kCenter = kTaps / 2;
  const PoolPlan& plan = kernel.plan;
  const int planes = static_cast<int>(plan.lagged.size());
  for (int index = 0; gradient && index < planes; ++index)
    for (int y = block.box.top; y < block.box.bottom; ++y)
      std::fill_n(&kernel.lagged_gradient[kernel.lagged_offset(index, block.box.left, y)],
                  block.box.size().width * Cells::kPixels, 0.f);
  for (const int number : block.pieces) {
    const Cells::Piece& piece = kernel.cells.pieces[number];
    const int row = piece.window * plan.columns();
    float* partial = &kernel.partial[number * plan.columns()];
    Tile tile(kernel, piece);
    for (int index = 0; index < planes; ++index) {
      tile.fill(index, moments[row + plan.lagged[index]]);
      if (gradient) {
        const float* lags = gradient + row + plan.lag_column(index);
        float taps[kTaps];
        for (int i = 0; i <= kCenter; ++i) taps[kCenter + i] = taps[kCenter - i] = lags[i];
        taps[kCenter] *= 2;
        partial[index] = convolve<Radius>(kernel, tile, piece, index, taps);
      } else {
        float* out = correlate<0, Radius>(tile, piece, 0, partial + plan.lag_column(index));
        for (int x = 1; x <= Radius; ++x) out = correlate<-Radius, Radius>(tile, piece, x, out);
      }
    }
  }
}

}  // namespace

void run_lags(PoolKernel& kernel, const float* moments, const float* gradient) {
  if (kernel.plan.lagged.empty()) return;
  const std::array by_radius = {run_block<0>, run_block<1>, run_block<2>, run_block<3>,
                                run_block<4>};
  parallel_for(std::ssize(kernel.cells.blocks), [&](std::int64_t block) {
    by_radius[kernel.plan.lag_radius](kernel, kernel.cells.blocks[block], moments, gradient);
  });
}

}  // namespace peri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace peri {

HWY_EXPORT(run_lags);

void PoolKernel::pool_lags(float* moments) {
  HWY_DYNAMIC_DISPATCH(run_lags)(*this, moments, nullptr);
  const int first = plan.lag_column(0), columns = plan.columns();
  parallel_rows(cells.window_count(), [&](int window) {
    float* out = moments + window * columns;
    std::fill(out + first, out + columns, 0.f);
    for (int piece = cells.first_piece[window]; piece < cells.first_piece[window + 1]; ++piece)
      for (int i = first; i < columns; ++i) out[i] += partial[piece * columns + i];
  });
}

void PoolKernel::unpool_lags(const float* moments, const float* moment_gradient) {
  HWY_DYNAMIC_DISPATCH(run_lags)(*this, moments, moment_gradient);
}

}  // namespace peri
#endif
