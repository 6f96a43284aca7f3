// The matrix product inside the convolution kernels. Highway includes this once per instruction
// set.
#if defined(PERI_MATMUL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PERI_MATMUL_INL
#undef PERI_MATMUL_INL
#else
#define PERI_MATMUL_INL
#endif

#include <hwy/highway.h>

#include "tensor/conv_kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, kPanel>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats kFloats;
inline constexpr int kLanes = HWY_MAX_LANES_D(Floats);

/// C = A B, or C += A B. B's columns come in panels of kPanel, which may lie apart.
struct Product {
  const float* a;
  std::int64_t a_row;
  std::int64_t a_column;
  const float* b;
  std::int64_t b_row;
  std::int64_t b_panel;
  float* c;
  std::int64_t c_row;
  int depth;
  bool accumulate = false;
};

/// A block of C that stays in registers.
template <int Rows, int Vectors>
HWY_INLINE void multiply_block(const Product& p, int row, int column) {
  const Floats d;
  const float* a = p.a + row * p.a_row;
  const float* b = p.b + column / kPanel * p.b_panel + column % kPanel;
  float* c = p.c + row * p.c_row + column;
  const std::int64_t b_vector = kLanes == kPanel ? p.b_panel : kLanes;
  Vector sums[Rows][Vectors];
  HWY_UNROLL(6)
  for (int i = 0; i < Rows; ++i) {
    HWY_UNROLL(2)
    for (int j = 0; j < Vectors; ++j)
      sums[i][j] = p.accumulate ? hn::LoadU(d, c + i * p.c_row + j * kLanes) : hn::Zero(d);
  }
  HWY_UNROLL(2)
  for (int k = p.depth; k > 0; --k, a += p.a_column, b += p.b_row) {
    Vector right[Vectors];
    HWY_UNROLL(2)
    for (int j = 0; j < Vectors; ++j) right[j] = hn::LoadU(d, b + j * b_vector);
    HWY_UNROLL(6)
    for (int i = 0; i < Rows; ++i) {
      const Vector left = hn::Set(d, a[i * p.a_row]);
      HWY_UNROLL(2)
      for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(left, right[j], sums[i][j]);
    }
  }
  HWY_UNROLL(6)
  for (int i = 0; i < Rows; ++i) {
    HWY_UNROLL(2)
    for (int j = 0; j < Vectors; ++j) hn::StoreU(sums[i][j], d, c + i * p.c_row + j * kLanes);
  }
}

template <int Vectors>
HWY_INLINE void multiply_columns(const Product& p, int rows, int column) {
  int row = 0;
  for (; row + 6 <= rows; row += 6) multiply_block<6, Vectors>(p, row, column);
  for (; row + 4 <= rows; row += 4) multiply_block<4, Vectors>(p, row, column);
  for (; row + 2 <= rows; row += 2) multiply_block<2, Vectors>(p, row, column);
  if (row < rows) multiply_block<1, Vectors>(p, row, column);
}

/// `columns` is a multiple of kPanel. The copy of `p` lets the compiler keep it in registers.
HWY_NOINLINE inline void multiply(const Product p, int rows,
                                  int columns) {  // NOLINT(performance-*)
  int column = 0;
  for (; column + 2 * kLanes <= columns; column += 2 * kLanes) multiply_columns<2>(p, rows, column);
  if (kLanes == kPanel && column < columns) multiply_columns<1>(p, rows, column);
}

}  // namespace peri::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
