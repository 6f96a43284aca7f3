#include "tensor/gram.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/zeros.h>

#include "peri/core/parallel.hpp"
#include "tensor/conv.hpp"
#include "tensor/gram_kernel.hpp"
#include "tensor/planes.hpp"

namespace peri {
namespace {

/// x - center as [batch, pixels, channels].
at::Tensor centered_rows(const at::Tensor& x, const at::Tensor& center) {
  return x.permute({0, 2, 3, 1}).flatten(1, 2) - center;
}

}  // namespace

at::Tensor gram(const at::Tensor& x, const at::Tensor& center) {
  if (!has_kernels(x) || x.stride(1) != 1 || x.size(1) % kernels::kPanel != 0) {
    const at::Tensor rows = centered_rows(x, center);
    return rows.mT().bmm(rows);
  }
  const kernels::Planes planes = planes_of(x);
  // The parts do not depend on the threads, and so neither does the rounding.
  const int parts = std::clamp(planes.height * planes.width / planes.channels, 1, 16);
  const at::Tensor sums = at::zeros({planes.batch, parts, planes.channels, planes.channels});
  auto* first = sums.data_ptr<float>();
  const float* shift = center.data_ptr<float>();
  parallel_for(std::int64_t{planes.batch} * parts, [&](std::int64_t i) {
    const int part = i % parts;
    kernels::add_upper_gram(planes, i / parts, planes.height * part / parts,
                            planes.height * (part + 1) / parts, shift, first + i * sums.stride(1));
  });
  const at::Tensor upper = sums.sum(1).triu_();
  return upper + upper.mT().tril(-1);
}

at::Tensor mix_channels(const at::Tensor& x, const at::Tensor& center, const at::Tensor& matrices) {
  if (has_kernels(x) && x.size(0) == 1)
    return Conv(matrices[0].t().unsqueeze(2).unsqueeze(3), -(matrices[0] * center).sum(1))(x);
  return centered_rows(x, center)
      .to(x.scalar_type())
      .bmm(matrices.to(x.scalar_type()))
      .unflatten(1, {x.size(2), x.size(3)})
      .permute({0, 3, 1, 2});
}

}  // namespace peri
