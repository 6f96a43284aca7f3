// Means, covariances, and third and fourth moments. Each piece takes them about its own mean while
// its block is in the cache, and the pieces of a window are then merged by the parallel axis rule.
#include <algorithm>
#include <cstring>
#include <tuple>

#include "features/pool_kernel.hpp"
#include "peri/core/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/moment_kernel.cpp"
#include <hwy/foreach_target.h>

#include "features/planes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::HWY_NAMESPACE {
namespace {

HWY_INLINE void load_roots(const Cells& cells, int cell, Patch& roots) {
  for (int row = 0; row < kRows; ++row) roots[row] = load(cells.root(cell) + 8 * row);
}

HWY_INLINE Eight add_dot(const Patch& a, const Patch& b, Eight total) {
  for (int row = 0; row < kRows; ++row) total = mul_add(a[row], b[row], total);
  return total;
}

/// `q` has room for one cell's planes, and `sums` for a row of moments.
void pool_piece(const Cells& cells, const PoolPlan& plan, const Cells::Piece& piece,
                const Patch* block, Patch* HWY_RESTRICT q, Eight* HWY_RESTRICT sums, float* out) {
  const int planes = plan.planes, columns = plan.lag_column(0);
  const std::span<const std::array<int, 2>> pairs = plan.pairs;
  const auto planes_at = [&](int cell) {
    return block + slot(cells.cells[cell].x, cells.cells[cell].y) * planes;
  };
  std::fill_n(sums, columns, Eight{});
  for (int cell = piece.first; cell < piece.last; ++cell) {
    Patch weights;
    load_roots(cells, cell, weights);
    for (Eight& weight : weights) weight = weight * weight;
    const Patch* f = planes_at(cell);
    for (int p = 0; p < planes; ++p) sums[p] = add_dot(weights, f[p], sums[p]);
  }
  for (int p = 0; p < planes; ++p) out[p] = sum(sums[p]) / piece.mass;

  Eight *const products = sums + plan.pair_column(0), *const shapes = sums + plan.shape_column(0);
  for (int cell = piece.first; cell < piece.last; ++cell) {
    Patch roots;
    load_roots(cells, cell, roots);
    const Patch* f = planes_at(cell);
    for (int p = 0; p < planes; ++p) {
      const Eight mean = splat(out[p]);
      for (int row = 0; row < kRows; ++row) q[p][row] = roots[row] * (f[p][row] - mean);
      sums[planes + p] = add_dot(q[p], q[p], sums[planes + p]);
    }
    for (std::size_t i = 0; i < pairs.size();) {
      const int a = pairs[i][0];
      const Patch held = {q[a][0], q[a][1], q[a][2], q[a][3]};
      for (; i < pairs.size() && pairs[i][0] == a; ++i)
        products[i] = add_dot(held, q[pairs[i][1]], products[i]);
    }
    for (Eight* shape = shapes; const int p : plan.shaped) {
      Patch times_c;
      for (int row = 0; row < kRows; ++row) times_c[row] = q[p][row] * (f[p][row] - splat(out[p]));
      shape[0] = add_dot(times_c, q[p], shape[0]);
      shape[1] = add_dot(times_c, times_c, shape[1]);
      shape += 2;
    }
  }
  for (int i = planes; i < columns; ++i) out[i] = sum(sums[i]);
}

/// A plane's gradient is w times: a constant, plus these terms, plus a cubic if it is shaped.
struct Term {
  int plane;
  int column;
  float factor;
};

struct Terms {
  explicit Terms(const PoolPlan& plan) : first{0} {
    for (int p = 0; p < plan.planes; ++p) {
      all.push_back({p, plan.variance_column(p), 2});
      for (int i = 0; const auto& [a, b] : plan.pairs) {
        if (a == p || b == p) all.push_back({a + b - p, plan.pair_column(i), 1});
        ++i;
      }
      first.push_back(static_cast<int>(all.size()));
    }
  }
  std::vector<Term> all;
  std::vector<int> first;  // For each plane, and then the end.
};

/// `constants` has one value for each plane, and `slopes` room for one for each term.
void unpool_piece(const Cells& cells, const PoolPlan& plan, const Terms& terms,
                  const Cells::Piece& piece, const float* moments, const float* gradient,
                  float* constants, float* slopes, const Patch* block, Patch* block_gradient) {
  const int planes = plan.planes;
  const Term* const all = terms.all.data();
  const int* const first = terms.first.data();
  for (int p = 0; p < planes; ++p) {
    for (int i = first[p]; i < first[p + 1]; ++i) {
      slopes[i] = all[i].factor * gradient[all[i].column];
      constants[p] -= slopes[i] * moments[all[i].plane];
    }
  }
  for (int cell = piece.first; cell < piece.last; ++cell) {
    Patch weights;
    load_roots(cells, cell, weights);
    for (Eight& weight : weights) weight = weight * weight;
    const int start = slot(cells.cells[cell].x, cells.cells[cell].y) * planes;
    const Patch* HWY_RESTRICT f = block + start;
    Patch* HWY_RESTRICT g = block_gradient + start;
    for (int p = 0; p < planes; ++p) {
      Patch total;
      for (Eight& row : total) row = splat(constants[p]);
      for (int i = first[p]; i < first[p + 1]; ++i) {
        const Eight slope = splat(slopes[i]);
        const Patch& other = f[all[i].plane];
        for (int row = 0; row < kRows; ++row) total[row] = mul_add(slope, other[row], total[row]);
      }
      for (int row = 0; row < kRows; ++row)
        g[p][row] = mul_add(weights[row], total[row], g[p][row]);
    }
    for (const float* shape = gradient + plan.shape_column(0); const int p : plan.shaped) {
      const Eight mean = splat(moments[p]), third = splat(3 * shape[0]),
                  fourth = splat(4 * shape[1]);
      for (int row = 0; row < kRows; ++row) {
        const Eight c = f[p][row] - mean;
        g[p][row] = mul_add(weights[row] * c * c, mul_add(fourth, c, third), g[p][row]);
      }
      shape += 2;
    }
  }
}

/// Calls `visit(patch index in the block, offset in the kept planes)` for the lagged planes.
template <class Visit>
void for_each_lagged(const PoolKernel& kernel, const Box& block, const Visit& visit) {
  for (int index = 0; const int p : kernel.plan.lagged) {
    for (int y = block.top; y < block.bottom; ++y)
      for (int x = block.left; x < block.right; ++x)
        visit(slot(x, y) * kernel.plan.planes + p, kernel.lagged_offset(index, x, y));
    ++index;
  }
}

/// The gradient on each window's means, with what reaches them through the centring of the third
/// and fourth moments and of the lags. Covariances do not move with the mean.
std::vector<float> mean_gradients(const PoolKernel& kernel, const float* moments,
                                  const float* gradient) {
  const auto& [cells, plan] = std::tie(kernel.cells, kernel.plan);
  std::vector<float> means;
  for (int window = 0; window < cells.window_count(); ++window) {
    means.insert(means.end(), gradient, gradient + plan.planes);
    float* mean = &means[window * plan.planes];
    for (int column = plan.shape_column(0); const int p : plan.shaped) {
      mean[p] -= 3 * gradient[column] * moments[plan.variance_column(p)] +
                 4 * gradient[column + 1] * moments[column];
      column += 2;
    }
    for (int piece = cells.first_piece[window]; piece < cells.first_piece[window + 1]; ++piece)
      for (const float* sums = &kernel.partial[piece * plan.columns()]; const int p : plan.lagged)
        mean[p] -= *sums++;
    moments += plan.columns(), gradient += plan.columns();
  }
  return means;
}

}  // namespace

void pool_block(PoolKernel& kernel, const Cells::Block& block, const float* bands) {
  const PoolPlan& plan = kernel.plan;
  auto* f = scratch<Patch>((kBlockCells + 1) * plan.planes + plan.columns());
  Patch* q = f + kBlockCells * plan.planes;
  derive_planes(kernel, block.box, bands, f);
  for_each_lagged(kernel, block.box, [&](int patch, std::size_t offset) HWY_ATTR {
    for (int row = 0; row < kRows; ++row) store(f[patch][row], &kernel.lagged[offset + 8 * row]);
  });
  for (const int piece : block.pieces)
    pool_piece(kernel.cells, plan, kernel.cells.pieces[piece], f, q, q[plan.planes],
               &kernel.partial[piece * plan.columns()]);
}

void unpool_blocks(PoolKernel& kernel, const float* bands, const float* moments,
                   const float* moment_gradient, float* band_gradient) {
  const PoolPlan& plan = kernel.plan;
  const Terms terms(plan);
  const std::vector<float> means = mean_gradients(kernel, moments, moment_gradient);
  parallel_for(std::ssize(kernel.cells.blocks), [&](std::int64_t index) HWY_ATTR {
    const Cells::Block& block = kernel.cells.blocks[index];
    const int patches = kBlockCells * plan.planes;
    auto* f = scratch<Patch>(2 * patches);
    Patch* g = f + patches;
    derive_planes(kernel, block.box, bands, f);
    std::memset(static_cast<void*>(g), 0, patches * sizeof(Patch));
    for_each_lagged(kernel, block.box, [&](int patch, std::size_t offset) HWY_ATTR {
      for (int row = 0; row < kRows; ++row)
        g[patch][row] = load(&kernel.lagged_gradient[offset + 8 * row]);
    });
    std::vector<float> constants(plan.planes), slopes(terms.all.size());
    for (const int number : block.pieces) {
      const Cells::Piece& piece = kernel.cells.pieces[number];
      const int row = piece.window * plan.columns();
      std::copy_n(&means[piece.window * plan.planes], plan.planes, constants.begin());
      unpool_piece(kernel.cells, plan, terms, piece, moments + row, moment_gradient + row,
                   constants.data(), slopes.data(), f, g);
    }
    underive_planes(kernel, block.box, bands, f, g, band_gradient);
  });
}

}  // namespace peri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace peri {
namespace {

void merge_pieces(const PoolKernel& kernel, int window, float* out) {
  const auto& [cells, plan] = std::tie(kernel.cells, kernel.plan);
  const int first = cells.first_piece[window], last = cells.first_piece[window + 1];
  const float* const origin = &kernel.partial[first * plan.columns()];
  std::copy_n(origin, plan.lag_column(0), out);
  if (last - first == 1) return;

  std::vector<float> shift(plan.planes);
  for (int piece = first + 1; piece < last; ++piece) {
    const float* part = &kernel.partial[piece * plan.columns()];
    for (int p = 0; p < plan.planes; ++p)
      shift[p] += cells.pieces[piece].mass * (part[p] - origin[p]);
    for (int i = plan.planes; i < plan.lag_column(0); ++i) out[i] += part[i];
  }
  for (int p = 0; p < plan.planes; ++p) out[p] += shift[p];
  for (int piece = first; piece < last; ++piece) {
    const float* part = &kernel.partial[piece * plan.columns()];
    const float mass = cells.pieces[piece].mass;
    for (int p = 0; p < plan.planes; ++p) {
      shift[p] = part[p] - out[p];
      out[plan.variance_column(p)] += mass * shift[p] * shift[p];
    }
    for (int column = plan.pair_column(0); const auto& [a, b] : plan.pairs)
      out[column++] += mass * shift[a] * shift[b];
    for (int column = plan.shape_column(0); const int p : plan.shaped) {
      const float d = shift[p], second = part[plan.variance_column(p)];
      out[column] += d * (3 * second + mass * d * d);
      out[column + 1] += d * (4 * part[column] + d * (6 * second + mass * d * d));
      column += 2;
    }
  }
}

}  // namespace

HWY_EXPORT(pool_block);
HWY_EXPORT(unpool_blocks);

PoolKernel::PoolKernel(const Cells& windows, const PoolPlan& what)
    : cells(windows),
      plan(what),
      lagged(lagged_offset(static_cast<int>(plan.lagged.size()), 0, 0)),
      lagged_gradient(lagged.size()),
      partial(cells.pieces.size() * plan.columns()) {}

void PoolKernel::pool_moments(const float* bands, float* moments) {
  parallel_for(std::ssize(cells.blocks), [&](std::int64_t block) {
    HWY_DYNAMIC_DISPATCH(pool_block)(*this, cells.blocks[block], bands);
  });
  parallel_rows(cells.window_count(), [&](int window) {
    merge_pieces(*this, window, moments + window * plan.columns());
  });
}

void PoolKernel::unpool_moments(const float* bands, const float* moments,
                                const float* moment_gradient, float* band_gradient) {
  HWY_DYNAMIC_DISPATCH(unpool_blocks)(*this, bands, moments, moment_gradient, band_gradient);
}

}  // namespace peri
#endif
