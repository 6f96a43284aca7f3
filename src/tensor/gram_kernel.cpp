#include "tensor/gram_kernel.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/gram_kernel.cpp"
#include <hwy/foreach_target.h>

#include "tensor/matmul-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::kernels::HWY_NAMESPACE {

void gram_rows(const Planes& x, int image, int first_row, int last_row, const float* center,
               float* sums) {
  constexpr int kPixels = 96;
  const int stride = x.channels + kPanel;  // Not a power of two, for the cache's sake.
  float* centered = scratch(kPixels * stride);
  int held = 0;
  const auto flush = [&]() HWY_ATTR {
    constexpr int kColumns = 2 * kLanes > kPanel ? 2 * kLanes : kPanel;
    for (int c = 0; c < x.channels; c += kColumns) {
      const int columns = std::min(kColumns, x.channels - c);
      multiply(
          {centered, 1, stride, centered + c, stride, kPanel, sums + c, x.channels, held, true},
          c + columns, columns);
    }
    held = 0;
  };
  for (int y = first_row; y < last_row; ++y) {
    for (int column = 0; column < x.width; ++column) {
      const float* pixel = x.at(image, y, column);
      for (int c = 0; c < x.channels; c += kLanes)
        hn::Store(hn::LoadU(kFloats, pixel + c) - hn::LoadU(kFloats, center + c), kFloats,
                  centered + held * stride + c);
      if (++held == kPixels) flush();
    }
  }
  flush();
}

}  // namespace peri::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace peri::kernels {

HWY_EXPORT(gram_rows);

void add_upper_gram(const Planes& x, int image, int first_row, int last_row, const float* center,
                    float* sums) {
  HWY_DYNAMIC_DISPATCH(gram_rows)(x, image, first_row, last_row, center, sums);
}

}  // namespace peri::kernels
#endif
