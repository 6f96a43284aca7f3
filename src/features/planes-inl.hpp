// Derives the pooled planes of one block from its bands, and carries their gradient back, so that
// whole planes are never stored. Highway includes this once per target.
#if defined(PERI_FEATURES_PLANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PERI_FEATURES_PLANES_INL
#undef PERI_FEATURES_PLANES_INL
#else
#define PERI_FEATURES_PLANES_INL
#endif

#include "features/eight-inl.hpp"
#include "features/pool_kernel.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::HWY_NAMESPACE {

inline constexpr int kRows = Cells::kHeight;
inline constexpr int kBlockCells = Cells::kBlockColumns * Cells::kBlockRows;

/// One cell of one plane. A block's planes lie as [cell][plane].
using Patch = Eight[kRows];

HWY_INLINE int slot(int x, int y) {
  return y % Cells::kBlockRows * Cells::kBlockColumns + x % Cells::kBlockColumns;
}

/// Calls `visit(offset of the real part, offset of the imaginary part, first plane, row)` for every
/// eight pixels of a source in a block.
template <class Visit>
HWY_INLINE void scan(const PoolKernel& kernel, const Box block, const PoolPlan::Source source,
                     const Visit& visit) {
  const int width = kernel.cells.size.width * Cells::kWidth, planes = kernel.plan.planes;
  const std::size_t area = kernel.cells.size.area() * Cells::kPixels;
  for (int y = block.top * kRows; y < block.bottom * kRows; ++y) {
    std::size_t offset = source.band * area + y * width + block.left * Cells::kWidth;
    int plane = slot(block.left, y / kRows) * planes + source.plane;
    for (int x = block.left; x < block.right; ++x, offset += Cells::kWidth, plane += planes)
      visit(offset, offset + area, plane, y % kRows);
  }
}

HWY_INLINE Eight magnitude(Eight x, Eight y = {}) {
  return sqrt(mul_add(x, x, mul_add(y, y, splat(kMagnitudeEpsilon))));
}

inline void derive_planes(const PoolKernel& kernel, const Box& block, const float* bands,
                          Patch* f) {
  using enum PoolPlan::Kind;
  for (const PoolPlan::Source source : kernel.plan.sources) {
    scan(kernel, block, source, [=](std::size_t re, std::size_t im, int p, int row) HWY_ATTR {
      const Eight x = load(bands + re);
      const Eight y = PoolPlan::is_complex(source.kind) ? load(bands + im) : Eight{};
      if (source.kind == kReal) {
        f[p][row] = x;
      } else if (source.kind == kRectified) {
        f[p][row] = x, f[p + 1][row] = magnitude(x);
      } else if (source.kind == kEnergy) {
        f[p][row] = mul_add(x, x, y * y);
      } else if (source.kind == kBand) {
        f[p][row] = magnitude(x, y), f[p + 1][row] = x;
      } else {
        const Eight size = magnitude(x, y), inverse = splat(1) / size;
        f[p][row] = size;
        f[p + 1][row] = mul_sub(x, x, y * y) * inverse;
        f[p + 2][row] = (x + x) * y * inverse;
      }
    });
  }
}

/// From the gradient `g` on the planes `f` to the gradient on the bands.
inline void underive_planes(const PoolKernel& kernel, const Box& block, const float* bands,
                            const Patch* f, const Patch* g, float* gradient) {
  using enum PoolPlan::Kind;
  for (const PoolPlan::Source source : kernel.plan.sources) {
    scan(kernel, block, source, [=](std::size_t re, std::size_t im, int p, int row) HWY_ATTR {
      if (source.kind == kReal) return store(g[p][row], gradient + re);
      const Eight x = load(bands + re);
      if (source.kind == kRectified)
        return store(mul_add(x, g[p + 1][row] / f[p + 1][row], g[p][row]), gradient + re);
      const Eight y = load(bands + im);
      Eight radial, dx = {}, dy = {};  // The gradient is radial * z + (dx, dy).
      if (source.kind == kEnergy) {
        radial = g[p][row] + g[p][row];
      } else if (source.kind == kBand) {
        radial = g[p][row] / f[p][row], dx = g[p + 1][row];
      } else {
        const Eight inverse = splat(1) / f[p][row];
        const Eight a = g[p + 1][row] * inverse, b = g[p + 2][row] * inverse;
        radial = mul_sub(a, f[p + 1][row], mul_sub(b, f[p + 2][row], g[p][row])) * inverse;
        dx = splat(2) * mul_sub(a, x, b * y), dy = splat(2) * mul_add(a, y, b * x);
      }
      store(mul_add(radial, x, dx), gradient + re);
      store(mul_add(radial, y, dy), gradient + im);
    });
  }
}

}  // namespace peri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
