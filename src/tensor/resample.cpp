#include "tensor/resample.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/upsample_bilinear2d.h>

#include <cstring>

namespace peri {
namespace {

/// Swaps the third and fourth of five axes. LibTorch's copy is slow where the last one is short.
at::Tensor swap_inner_axes(const at::Tensor& x) {
  const std::int64_t rows = x.size(2), columns = x.size(3), run = x.size(4);
  if (!x.is_cpu() || x.requires_grad() || x.scalar_type() != at::kFloat || x.stride(4) != 1 ||
      run % 2 != 0 || run > 8)
    return x.transpose(2, 3);
  const at::Tensor swapped = x.new_empty({x.size(0), x.size(1), columns, rows, run});
  const auto from = x.accessor<float, 5>();
  for (std::int64_t n = 0; n < x.size(0); ++n) {
    for (std::int64_t y = 0; y < x.size(1); ++y) {
      float* target = swapped.data_ptr<float>() + (n * x.size(1) + y) * columns * rows * run;
      const auto plane = from[n][y];
      for (std::int64_t column = 0; column < columns; ++column)
        for (std::int64_t row = 0; row < rows; ++row)
          for (std::int64_t i = 0; i < run; i += 2, target += 2)
            std::memcpy(target, &plane[row][column][i], 2 * sizeof(float));
    }
  }
  return swapped;
}

}  // namespace

at::Tensor upsample(const at::Tensor& x) {
  if (!x.is_cpu() && x.requires_grad()) return upsample_by_shifts(x);
  return at::upsample_bilinear2d(x, at::IntArrayRef{2 * x.size(2), 2 * x.size(3)},
                                 /*align_corners=*/false);
}

at::Tensor upsample_by_shifts(const at::Tensor& x) {
  at::Tensor y = x.permute({0, 2, 3, 1});
  for (const int axis : {1, 2}) {
    const std::int64_t length = y.size(axis);
    const at::Tensor padded =
        at::cat({y.narrow(axis, 0, 1), y, y.narrow(axis, length - 1, 1)}, axis);
    y = at::stack({y.lerp(padded.narrow(axis, 0, length), 0.25),
                   y.lerp(padded.narrow(axis, 2, length), 0.25)},
                  axis + 1)
            .flatten(axis, axis + 1);
  }
  return y.permute({0, 3, 1, 2});
}

at::Tensor space_to_depth(const at::Tensor& x) {
  const std::int64_t height = x.size(2) / 2;
  const std::int64_t width = x.size(3) / 2;
  return swap_inner_axes(x.permute({0, 2, 3, 1}).reshape({-1, height, 2, width, 2 * x.size(1)}))
      .reshape({-1, height, width, 4 * x.size(1)})
      .permute({0, 3, 1, 2});
}

at::Tensor depth_to_space(const at::Tensor& x) {
  return swap_inner_axes(x.permute({0, 2, 3, 1}).unflatten(3, {2, -1}))
      .reshape({x.size(0), 2 * x.size(2), 2 * x.size(3), -1})
      .permute({0, 3, 1, 2});
}

}  // namespace peri
