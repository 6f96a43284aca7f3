#include "features/color_space.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>

#include <cmath>

#include "peri/image/color.hpp"
#include "tensor/convert.hpp"

namespace peri {

ColorSpace::ColorSpace(const Image& image, c10::Device device) : forward_(at::ones({1, 1})) {
  if (image.channels() == 3) {
    const auto [r, g, b] = kLumaWeights;
    const at::Tensor luma = at::tensor({r, g, b});
    const at::Tensor cb = at::tensor({-r, -g, 1 - b}) / (2 - 2 * b);
    const at::Tensor cr = at::tensor({1 - r, -g, -b}) / (2 - 2 * r);
    const at::Tensor rgb = as_tensor(image)[0].flatten(1).cov();
    const auto covariance = [&](const at::Tensor& u, const at::Tensor& v) {
      return u.dot(rgb.mv(v)).item<double>();
    };
    const double turn =
        std::atan2(2 * covariance(cb, cr), covariance(cb, cb) - covariance(cr, cr)) / 2;
    forward_ = at::ones({3, 3});
    forward_[0] = luma;
    forward_[1] = std::cos(turn) * cb + std::sin(turn) * cr;
    forward_[2] = std::cos(turn) * cr - std::sin(turn) * cb;
  }
  inverse_ = forward_.inverse().to(device);
  forward_ = forward_.to(device);
}

at::Tensor ColorSpace::pixels_of(const Image& image) const {
  return as_tensor(image)[0].to(forward_.device()).clone(c10::MemoryFormat::Contiguous);
}

at::Tensor ColorSpace::mix(const at::Tensor& matrix, const at::Tensor& planes) {
  return matrix.size(0) == 1 ? planes : matrix.mm(planes.flatten(1)).view(planes.sizes());
}

}  // namespace peri
