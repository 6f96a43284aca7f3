#include "tensor/resample.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/upsample_bilinear2d.h>

namespace peri {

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
  return x.permute({0, 2, 3, 1})
      .reshape({-1, height, 2, width, 2 * x.size(1)})
      .transpose(2, 3)
      .reshape({-1, height, width, 4 * x.size(1)})
      .permute({0, 3, 1, 2});
}

at::Tensor depth_to_space(const at::Tensor& x) {
  return x.permute({0, 2, 3, 1})
      .unflatten(3, {2, -1})
      .transpose(2, 3)
      .reshape({x.size(0), 2 * x.size(2), 2 * x.size(3), -1})
      .permute({0, 3, 1, 2});
}

}  // namespace peri
