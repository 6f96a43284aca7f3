#include "tensor/lbfgs.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cmath>

namespace peri {
namespace {

double inner_product(const at::Tensor& a, const at::Tensor& b) {
  return a.flatten().dot(b.flatten()).item<double>();
}

}  // namespace

Lbfgs::Lbfgs(const at::Tensor& start, Objective objective, Preconditioner preconditioner,
             int history)
    : objective_(std::move(objective)),
      preconditioner_(std::move(preconditioner)),
      point_(start.contiguous()),
      pairs_(start.new_empty({history, 2, start.numel()})),
      with_y_(history) {
  loss_ = objective_(point_, gradient_);
  smoothed_ = preconditioner_(gradient_);
}

bool Lbfgs::step() {
  if (search(direction())) return true;
  if (slots_.empty()) return false;
  slots_.clear();  // The history may have misled it.
  return search(direction());
}

at::Tensor Lbfgs::direction() const {
  // With nothing to go by, aim at a loss of zero along the slope.
  if (slots_.empty())
    return smoothed_ * (-loss_ / std::max(inner_product(gradient_, smoothed_), 1e-300));

  const auto s_y = [&](int i, int j) { return with_y_[slots_[j]][2 * slots_[i]]; };  // For i <= j.
  const auto y_p_y = [&](int i, int j) {
    return with_y_[slots_[std::max(i, j)]][2 * slots_[std::min(i, j)] + 1];
  };
  const int count = static_cast<int>(slots_.size());
  const double scale = s_y(count - 1, count - 1) / y_p_y(count - 1, count - 1);
  std::vector<double> alpha(count), gain(count);
  for (int i = count - 1; i >= 0; --i) {
    double sum = with_gradient_[2 * slots_[i]];
    for (int j = i + 1; j < count; ++j) sum -= alpha[j] * s_y(i, j);
    alpha[i] = sum / s_y(i, i);
  }
  std::vector<float> mixture(2 * count);
  for (int i = 0; i < count; ++i) {
    double sum = scale * with_gradient_[2 * slots_[i] + 1];
    for (int j = 0; j < count; ++j) sum -= scale * alpha[j] * y_p_y(i, j);
    for (int j = 0; j < i; ++j) sum += gain[j] * s_y(j, i);
    gain[i] = alpha[i] - sum / s_y(i, i);
    mixture[2 * slots_[i]] = static_cast<float>(-gain[i]);
    mixture[2 * slots_[i] + 1] = static_cast<float>(scale * alpha[i]);
  }
  const at::Tensor history = pairs_.narrow(0, 0, count).flatten(0, 1);
  return smoothed_.flatten()
      .addmv(history.t(), at::tensor(mixture).to(point_.device()), -scale)
      .view_as(point_);
}

bool Lbfgs::search(const at::Tensor& direction) {
  constexpr int kTrials = 10;
  constexpr double kSufficient = 1e-4;  // Armijo's share of the decrease that the slope promises.
  const double slope = inner_product(gradient_, direction);
  double length = 1;
  for (int trial = 0; trial < kTrials && slope < 0; ++trial) {
    at::Tensor gradient;
    const at::Tensor point = point_.add(direction, length);
    const double loss = objective_(point, gradient);
    ++evaluations_;
    if (loss < loss_ + kSufficient * length * slope) {
      point_ = point, loss_ = loss;
      remember(length == 1 ? direction : direction * length, gradient);
      return true;
    }
    const double to_parabola = -slope * length / (2 * (loss - loss_ - slope * length));
    length *= std::isfinite(to_parabola) ? std::clamp(to_parabola, 0.1, 0.5) : 0.1;
  }
  return false;
}

void Lbfgs::remember(const at::Tensor& step, const at::Tensor& gradient) {
  const at::Tensor smoothed = preconditioner_(gradient);
  const at::Tensor change = smoothed - smoothed_;
  const double s_g = inner_product(step, gradient_), p_y_g = inner_product(change, gradient_);
  // A step along which the slope hardly rose says nothing reliable about curvature.
  const bool curved =
      inner_product(step, gradient) - s_g > -1e-3 * s_g && inner_product(change, gradient) > p_y_g;
  gradient_ = gradient, smoothed_ = smoothed;
  if (curved) {
    if (std::ssize(slots_) < pairs_.size(0)) {
      slots_.push_back(static_cast<int>(slots_.size()));
    } else {
      std::ranges::rotate(slots_, slots_.begin() + 1);
    }
    const int slot = slots_.back();
    pairs_[slot][0].copy_(step.flatten());
    pairs_[slot][1].copy_(change.flatten());
    with_gradient_.resize(2 * slots_.size());
    with_gradient_[2 * slot] = s_g, with_gradient_[2 * slot + 1] = p_y_g;
  }
  const at::Tensor products =
      pairs_.narrow(0, 0, std::ssize(slots_)).flatten(0, 1).mv(gradient.flatten()).cpu();
  std::vector<double> now(products.data_ptr<float>(),
                          products.data_ptr<float>() + products.numel());
  if (curved) {
    std::vector<double>& with_y = with_y_[slots_.back()] = now;
    for (std::size_t i = 0; i < now.size(); ++i) with_y[i] -= with_gradient_[i];
  }
  with_gradient_ = std::move(now);
}

}  // namespace peri
