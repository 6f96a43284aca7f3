#include "tensor/conv.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/leaky_relu_backward.h>
#include <ATen/ops/threshold_backward.h>
#include <torch/csrc/autograd/custom_function.h>

#include "peri/core/geometry.hpp"
#include "tensor/planes.hpp"

namespace peri {
namespace {

using at::Tensor;

kernels::Filter filter_of(const Tensor& taps) {
  const auto size = [&](int axis) { return static_cast<int>(taps.size(axis)); };
  return {taps.data_ptr<float>(), size(0), size(2), size(3)};
}

int padded(std::int64_t channels) { return round_up(static_cast<int>(channels), kernels::kPanel); }

Tensor pack(const Tensor& weight) {
  if (kernels::is_wide(weight.size(2), weight.size(1), weight.size(0)))
    return weight.detach().unflatten(0, {-1, kernels::kPanel}).movedim(1, -1).contiguous();
  const std::int64_t padding = padded(weight.size(0)) - weight.size(0);
  const Tensor taps =
      at::constant_pad_nd(weight.detach().permute({2, 3, 1, 0}), {0, padding}).contiguous();
  Tensor packed = at::empty({filter_of(taps).packed_size()}, taps.options());
  kernels::pack_filter(filter_of(taps), packed.data_ptr<float>());
  return packed;
}

/// The filter whose convolution is the gradient of this one's input.
Tensor reversed(const Tensor& weight) { return weight.transpose(0, 1).flip({2, 3}); }

/// What happens to a convolution's sums, as in kernels::Epilogue, and which rows are wanted.
struct Finish {
  Tensor bias;
  float slope = 1;
  Tensor residual;
  Tensor gate;
  int first_row = 0;
  std::optional<int> rows;
};

Tensor convolve(const Tensor& input, const Tensor& weight, const Tensor& packed,
                const Finish& finish) {
  const Tensor x = channels_last(input);
  const Tensor residual = channels_last(finish.residual);
  const Tensor gate = channels_last(finish.gate);
  Tensor y = at::empty({x.size(0), weight.size(0), finish.rows.value_or(x.size(2)), x.size(3)},
                       x.options(), at::MemoryFormat::ChannelsLast);
  const auto fits = [&](const Tensor& other) {
    return !other.defined() || other.sizes() == y.sizes();
  };
  TORCH_CHECK(x.size(1) == weight.size(1) && fits(residual) && fits(gate),
              "the shapes of a convolution do not match");
  const float* bias = finish.bias.defined() ? finish.bias.data_ptr<float>() : nullptr;
  kernels::convolve(planes_of(x), finish.first_row, packed.data_ptr<float>(),
                    static_cast<int>(weight.size(2)),
                    {bias, finish.slope, planes_of(residual), planes_of(gate)}, planes_of(y));
  return y;
}

std::optional<Tensor> if_defined(const Tensor& x) {
  return x.defined() ? std::optional(x) : std::nullopt;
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

  static Tensor forward(Context* context, const Tensor& x, const Tensor& weight,
                        const std::optional<Tensor>& bias, const std::optional<Tensor>& residual,
                        const Tensor& packed, double slope) {
    Tensor y =
        convolve(x, weight, packed,
                 {bias.value_or(Tensor()), static_cast<float>(slope), residual.value_or(Tensor())});
    context->save_for_backward({x, weight, slope == 1 ? Tensor() : y});
    context->saved_data["slope"] = slope;
    context->saved_data["bias"] = bias.has_value();
    context->saved_data["residual"] = residual.has_value();
    return y;
  }

  static Tensors backward(Context* context, const Tensors& gradients) {
    const Tensors saved = context->get_saved_variables();
    const Tensor& x = saved[0];
    const Tensor& weight = saved[1];
    const Tensor& y = saved[2];
    Tensor gradient = channels_last(gradients[0]);
    if (y.defined())
      gradient = channels_last(at::leaky_relu_backward(
          gradient, y.detach(), context->saved_data["slope"].toDouble(), true));
    Tensors result(6);
    if (context->needs_input_grad(0)) result[0] = Conv(reversed(weight))(gradient);
    if (context->needs_input_grad(1)) {
      TORCH_CHECK(!at::GradMode::is_enabled(), "a filter's gradient cannot be differentiated");
      result[1] = weight_gradient(x, weight, gradient);
    }
    if (context->saved_data["bias"].toBool() && context->needs_input_grad(2))
      result[2] = as_rows(gradient).sum(0);
    if (context->saved_data["residual"].toBool()) result[3] = gradient;
    return result;
  }
};

}  // namespace

Conv::Conv(Tensor weight, Tensor bias) : weight_(std::move(weight)), bias_(std::move(bias)) {
  if (has_kernels(weight_) && weight_.size(2) <= 5) packed_ = pack(weight_);
}

Conv Conv::transposed() const { return Conv(reversed(weight_)); }

Tensor Conv::operator()(const Tensor& x, float slope, const Tensor& residual) const {
  if (!packed_.defined()) return composed(x, slope, residual);
  if (!at::GradMode::is_enabled()) return convolve(x, weight_, packed_, {bias_, slope, residual});
  if (residual.defined() && slope != 1) return (*this)(x, slope) + residual;
  return Differentiable::apply(channels_last(x), weight_, if_defined(bias_), if_defined(residual),
                               packed_, double{slope});
}

Tensor Conv::rows(const Tensor& x, int first, int count, float slope) const {
  if (!packed_.defined()) return composed(x, slope).narrow(2, first, count);
  return convolve(x, weight_, packed_, {bias_, slope, {}, {}, first, count});
}

Tensor Conv::gated(const Tensor& x, const Tensor& residual, const Tensor& gate) const {
  if (packed_.defined()) return convolve(x, weight_, packed_, {bias_, 1, residual, gate});
  const Tensor y = composed(x, 1, residual);
  return gate.defined() ? at::threshold_backward(y, gate, 0) : y;
}

Tensor Conv::composed(const Tensor& x, float slope, const Tensor& residual) const {
  const std::int64_t padding = weight_.size(2) / 2;
  Tensor y = at::conv2d(channels_last(x), weight_, bias_, at::IntArrayRef{1, 1},
                        at::IntArrayRef{padding, padding});
  if (slope != 1) y = at::leaky_relu(y, slope);
  return residual.defined() ? y + residual : y;
}

}  // namespace peri
