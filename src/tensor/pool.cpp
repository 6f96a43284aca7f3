#include "tensor/pool.hpp"

#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/avg_pool2d_backward.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/max_pool2d_with_indices.h>
#include <ATen/ops/max_pool2d_with_indices_backward.h>
#include <ATen/ops/threshold_backward.h>

#include "peri/core/parallel.hpp"
#include "tensor/planes.hpp"

namespace peri {
namespace {

/// In pairs, which vectorises.
float largest(float a, float b, float c, float d) {
  const float top = std::max(a, b), bottom = std::max(c, d);
  return std::max(top, bottom);
}

at::Tensor unpool_composed(const at::Tensor& gradient, const at::Tensor& x, PoolKind pooling) {
  if (pooling == PoolKind::kAverage)
    return at::avg_pool2d_backward(gradient, x, 2, 2, 0, false, true, std::nullopt);
  return at::max_pool2d_with_indices_backward(gradient, x, 2, 2, 0, 1, false,
                                              std::get<1>(at::max_pool2d_with_indices(x, 2)));
}

/// Spreads one pooled pixel's gradient over its square. The first of equal maxima takes it all.
void unpool_square(const float* gradient, const kernels::Planes& x, const kernels::Planes& to,
                   int image, int top, int left, PoolKind pooling) {
  const auto square = [&](const kernels::Planes& planes) {
    return std::array{planes.at(image, top, left), planes.at(image, top, left + 1),
                      planes.at(image, top + 1, left), planes.at(image, top + 1, left + 1)};
  };
  const auto in = square(x);
  const auto out = square(to);
  if (pooling == PoolKind::kAverage) {
    for (float* pixel : out)
      for (int c = 0; c < x.channels; ++c) pixel[c] = gradient[c] / 4;
    return;
  }
#pragma omp simd
  for (int c = 0; c < x.channels; ++c) {
    const float most = largest(in[0][c], in[1][c], in[2][c], in[3][c]);
    float left_over = gradient[c];
    for (int i = 0; i < 4; ++i) left_over -= out[i][c] = in[i][c] == most ? left_over : 0;
  }
}

}  // namespace

at::Tensor pool(const at::Tensor& x, PoolKind pooling) {
  if (!has_kernels(x) || x.stride(1) != 1)
    return pooling == PoolKind::kMax ? at::max_pool2d(x, 2) : at::avg_pool2d(x, 2);
  at::Tensor result = at::empty({x.size(0), x.size(1), x.size(2) / 2, x.size(3) / 2}, x.options(),
                                at::MemoryFormat::ChannelsLast);
  const kernels::Planes from = planes_of(x), to = planes_of(result);
  parallel_for(std::int64_t{to.batch} * to.height, [&](std::int64_t line) {
    const int image = line / to.height, y = line % to.height;
    for (int column = 0; column < to.width; ++column) {
      const float *a = from.at(image, 2 * y, 2 * column), *b = a + from.pixel_stride;
      const float *c = a + from.row_stride, *d = c + from.pixel_stride;
      float* out = to.at(image, y, column);
      for (int i = 0; i < to.channels; ++i)
        out[i] = pooling == PoolKind::kMax ? largest(a[i], b[i], c[i], d[i])
                                           : (a[i] + b[i] + c[i] + d[i]) / 4;
    }
  });
  return result;
}

at::Tensor unpool_gated(const at::Tensor& gradient, const at::Tensor& x, PoolKind pooling,
                        const at::Tensor& added) {
  if (!has_kernels(x) || x.stride(1) != 1 || x.size(2) % 2 + x.size(3) % 2 > 0) {
    const at::Tensor spread = unpool_composed(gradient, x, pooling);
    return at::threshold_backward(added.defined() ? spread.add_(added) : spread, x, 0);
  }
  const at::Tensor pooled = channels_last(gradient), more = channels_last(added);
  at::Tensor result = at::empty_like(x, at::MemoryFormat::ChannelsLast);
  const kernels::Planes from = planes_of(pooled), gate = planes_of(x), extra = planes_of(more),
                        to = planes_of(result);
  parallel_rows(from.batch * from.height, [&](int line) {
    const int image = line / from.height, y = line % from.height;
    for (int column = 0; column < from.width; ++column) {
      unpool_square(from.at(image, y, column), gate, to, image, 2 * y, 2 * column, pooling);
      for (int i = 0; i < 4; ++i) {
        const auto at = [&](const kernels::Planes& planes) {
          return planes.at(image, 2 * y + i / 2, 2 * column + i % 2);
        };
        float* out = at(to);
        const float *open = at(gate), *other = extra.data ? at(extra) : nullptr;
#pragma omp simd
        for (int c = 0; c < to.channels; ++c) {
          const float sum = out[c] + (other ? other[c] : 0);
          out[c] = open[c] > 0 ? sum : 0;
        }
      }
    }
  });
  return result;
}

}  // namespace peri
