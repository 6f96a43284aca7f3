#include "tensor/conv.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/leaky_relu_backward.h>
#include <torch/csrc/autograd/custom_function.h>

#include "peri/core/geometry.hpp"
#include "tensor/conv_kernels.hpp"

namespace peri {
namespace {

using at::Tensor;

/// Views such as crops pass as they are, as long as their channels are adjacent.
Tensor channels_last(const Tensor& x) {
  return !x.defined() || x.stride(1) == 1 ? x : x.contiguous(at::MemoryFormat::ChannelsLast);
}

kernels::Planes planes_of(const Tensor& x) {
  if (!x.defined()) return {};
  const auto size = [&](int axis) { return static_cast<int>(x.size(axis)); };
  return {x.data_ptr<float>(), size(0),     size(2),    size(3), size(1),
          x.stride(0),         x.stride(2), x.stride(3)};
}

kernels::Filter filter_of(const Tensor& taps) {
  const auto size = [&](int axis) { return static_cast<int>(taps.size(axis)); };
  return {taps.data_ptr<float>(), size(0), size(2), size(3)};
}

int padded(std::int64_t channels) { return round_up(static_cast<int>(channels), kernels::kPanel); }

Tensor pack(const Tensor& weight) {
  const std::int64_t padding = padded(weight.size(0)) - weight.size(0);
  const Tensor taps =
      at::constant_pad_nd(weight.detach().permute({2, 3, 1, 0}), {0, padding}).contiguous();
  Tensor packed = at::empty({filter_of(taps).packed_size()}, taps.options());
  kernels::pack_filter(filter_of(taps), packed.data_ptr<float>());
  return packed;
}

Tensor convolve(const Tensor& x, const Tensor& weight, const Tensor& packed,
                const Tensor& bias = {}, float slope = 1, const Tensor& residual = {}) {
  Tensor y = at::empty({x.size(0), weight.size(0), x.size(2), x.size(3)}, x.options(),
                       at::MemoryFormat::ChannelsLast);
  TORCH_CHECK(x.size(1) == weight.size(1) && (!residual.defined() || residual.sizes() == y.sizes()),
              "the shapes of a convolution do not match");
  const float* shift = bias.defined() ? bias.data_ptr<float>() : nullptr;
  kernels::convolve(planes_of(x), packed.data_ptr<float>(), static_cast<int>(weight.size(2)),
                    {shift, slope, planes_of(residual)}, planes_of(y));
  return y;
}

/// [pixels, channels]
Tensor as_rows(const Tensor& x) { return x.permute({0, 2, 3, 1}).flatten(0, 2); }

Tensor weight_gradient(const Tensor& x, const Tensor& weight, const Tensor& y_gradient) {
  const std::int64_t side = weight.size(2);
  if (side == 1) return as_rows(y_gradient).t().mm(as_rows(x)).view(weight.sizes());
  const Tensor taps = at::empty({side, side, weight.size(1), padded(weight.size(0))}, x.options());
  kernels::filter_gradient(planes_of(x), planes_of(y_gradient), filter_of(taps));
  return taps.narrow(3, 0, weight.size(0)).permute({3, 2, 0, 1});
}

/// Has an activation or a residual, not both: the slope's side is read from the output's sign.
struct Differentiable : torch::autograd::Function<Differentiable> {
  using Context = torch::autograd::AutogradContext;
  using Tensors = torch::autograd::variable_list;

  static Tensor forward(Context* context, const Tensor& x, const Tensor& weight, const Tensor& bias,
                        const std::optional<Tensor>& residual, const Tensor& packed, double slope) {
    Tensor y =
        convolve(x, weight, packed, bias, static_cast<float>(slope), residual.value_or(Tensor()));
    context->save_for_backward({x, weight, slope == 1 ? Tensor() : y});
    context->saved_data["slope"] = slope;
    context->saved_data["residual"] = residual.has_value();
    return y;
  }

  static Tensors backward(Context* context, const Tensors& gradients) {
    TORCH_CHECK(!at::GradMode::is_enabled(), "a second derivative needs Conv::composed");
    const Tensors saved = context->get_saved_variables();
    const Tensor& x = saved[0];
    const Tensor& weight = saved[1];
    const Tensor& y = saved[2];
    Tensor gradient = channels_last(gradients[0]);
    if (y.defined())
      gradient = channels_last(
          at::leaky_relu_backward(gradient, y, context->saved_data["slope"].toDouble(), true));
    Tensors result(6);
    if (context->needs_input_grad(0)) {
      const Tensor reversed = weight.transpose(0, 1).flip({2, 3});
      result[0] = convolve(gradient, reversed, pack(reversed));
    }
    if (context->needs_input_grad(1)) result[1] = weight_gradient(x, weight, gradient);
    if (context->needs_input_grad(2)) result[2] = as_rows(gradient).sum(0);
    if (context->saved_data["residual"].toBool()) result[3] = gradient;
    return result;
  }
};

}  // namespace

Conv::Conv(Tensor weight, Tensor bias) : weight_(std::move(weight)), bias_(std::move(bias)) {
  if (weight_.is_cpu() && weight_.scalar_type() == at::kFloat && weight_.size(2) <= 5)
    packed_ = pack(weight_);
}

Tensor Conv::operator()(const Tensor& x, float slope, const Tensor& residual) const {
  if (!packed_.defined()) return composed(x, slope, residual);
  if (!at::GradMode::is_enabled())
    return convolve(channels_last(x), weight_, packed_, bias_, slope, channels_last(residual));
  if (residual.defined() && slope != 1) return (*this)(x, slope) + residual;
  const auto added = residual.defined() ? std::optional(channels_last(residual)) : std::nullopt;
  return Differentiable::apply(channels_last(x), weight_, bias_, added, packed_, double{slope});
}

Tensor Conv::composed(const Tensor& x, float slope, const Tensor& residual) const {
  const std::int64_t padding = weight_.size(2) / 2;
  Tensor y = at::conv2d(channels_last(x), weight_, bias_, at::IntArrayRef{1, 1},
                        at::IntArrayRef{padding, padding});
  if (slope != 1) y = at::leaky_relu(y, slope);
  return residual.defined() ? y + residual : y;
}

}  // namespace peri
