#include "recon/optimizer.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>

namespace peri {
namespace {

constexpr double kEpsilon = 1e-8;
/// The root mean square of Muon's step, in units of the learning rate.
constexpr double kMuonGain = 0.5;

}  // namespace

at::Tensor orthogonalized(const at::Tensor& matrix) {
  if (matrix.size(0) > matrix.size(1)) return orthogonalized(matrix.t()).t();
  // Five Newton-Schulz steps with Jordan's coefficients.
  at::Tensor x = matrix / (matrix.norm() + 1e-20);
  for (int i = 0; i < 5; ++i) {
    const at::Tensor gram = x.mm(x.t());
    x = x.addmm(gram.addmm(gram, gram, -4.775, 2.0315), x, 3.4445);
  }
  return x;
}

Optimizer::Optimizer(const OptimizerOptions& options, const Parameters& initial)
    : options_(options) {
  for (const auto& [name, weight] : initial) {
    weights_[name] = weight.clone().requires_grad_();
    average_[name] = weight.clone();
    momentum_[name] = at::zeros_like(weight);
    const bool hidden_filter = weight.dim() == 4 && !name.starts_with("output");
    if (options.kind == OptimizerKind::kAdam || !hidden_filter)
      variance_[name] = at::zeros_like(weight);
  }
}

double Optimizer::learning_rate(int step) const {
  const double rise = std::min(1.0, (step + 1.0) / (options_.warmup_steps + 1));
  const double fall = options_.decay_steps > 0 ? 1 - 1.0 * step / options_.decay_steps : 1;
  return options_.learning_rate * rise * std::max(0.0, fall);
}

void Optimizer::update(int step) {
  const at::NoGradGuard no_grad;
  const double rate = learning_rate(step);
  const double beta1 = options_.beta1;
  const double beta2 = options_.beta2;
  // A young average forgets faster, or it would remember the random start.
  const double decay = std::min(options_.average, step / (step + 9.0));
  for (auto& [name, weight] : weights_) {
    const at::Tensor& gradient = weight.grad();
    const at::Tensor& momentum = momentum_.at(name).lerp_(gradient, 1 - beta1);
    if (weight.dim() == 4) weight.mul_(1 - rate * options_.weight_decay);
    if (const auto adam = variance_.find(name); adam != variance_.end()) {
      const at::Tensor& variance = adam->second.lerp_(gradient.square(), 1 - beta2);
      const at::Tensor deviation =
          (variance / (1 - std::pow(beta2, step + 1))).sqrt_().add_(kEpsilon);
      weight.addcdiv_(momentum, deviation, -rate / (1 - std::pow(beta1, step + 1)));
    } else {
      const at::Tensor direction = orthogonalized(gradient.lerp(momentum, beta1).flatten(1));
      const double side = static_cast<double>(std::max(direction.size(0), direction.size(1)));
      weight.sub_(direction.reshape_as(weight), rate * kMuonGain * std::sqrt(side));
    }
    weight.mutable_grad().reset();
    average_.at(name).lerp_(weight, 1 - decay);
  }
}

Parameters Optimizer::state() const {
  Parameters state;
  const auto add = [&](const std::string& prefix, const Parameters& group) {
    for (const auto& [name, tensor] : group) state[prefix + name] = tensor.detach();
  };
  add("weights/", weights_);
  add("average/", average_);
  add("momentum/", momentum_);
  add("variance/", variance_);
  return state;
}

}  // namespace peri
