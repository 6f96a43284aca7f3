#include "tensor/lbfgs.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>

namespace peri {
namespace {

/// Each problem's matrix times its vector. Alone, it takes the quicker routine for vectors.
at::Tensor matrix_products(const at::Tensor& matrices, const at::Tensor& vectors) {
  if (matrices.size(0) == 1) return matrices[0].mv(vectors.flatten()).unsqueeze(0);
  return matrices.bmm(vectors.flatten(1).unsqueeze(2)).squeeze(2);
}

at::Tensor inner_products(const at::Tensor& a, const at::Tensor& b) {
  if (a.size(0) == 1) return a.flatten().dot(b.flatten()).unsqueeze(0).to(at::kDouble);
  return (a * b).flatten(1).sum(1).to(at::kDouble);
}

/// One value for each problem, shaped to multiply `like`.
at::Tensor per_problem(const at::Tensor& values, const at::Tensor& like) {
  std::vector<std::int64_t> shape(like.dim(), 1);
  shape[0] = -1;
  return values.to(like.device()).view(shape);
}

}  // namespace

double Lbfgs::Problem::plan(float* mixture) const {
  if (finished) return 0;
  // With nothing to go by, aim at a loss of zero along the slope.
  if (slots.empty()) return steepness > 0 ? -length * loss / steepness : 0;

  const auto s_y = [&](int i, int j) { return with_y[slots[j]][2 * slots[i]]; };  // For i <= j.
  const auto y_p_y = [&](int i, int j) {
    return with_y[slots[std::max(i, j)]][2 * slots[std::min(i, j)] + 1];
  };
  const int count = static_cast<int>(slots.size());
  const double scale = s_y(count - 1, count - 1) / y_p_y(count - 1, count - 1);
  std::vector<double> alpha(count), gain(count);
  for (int i = count - 1; i >= 0; --i) {
    double sum = with_gradient[2 * slots[i]];
    for (int j = i + 1; j < count; ++j) sum -= alpha[j] * s_y(i, j);
    alpha[i] = sum / s_y(i, i);
  }
  for (int i = 0; i < count; ++i) {
    double sum = scale * with_gradient[2 * slots[i] + 1];
    for (int j = 0; j < count; ++j) sum -= scale * alpha[j] * y_p_y(i, j);
    for (int j = 0; j < i; ++j) sum += gain[j] * s_y(j, i);
    gain[i] = alpha[i] - sum / s_y(i, i);
    mixture[2 * slots[i]] = static_cast<float>(-length * gain[i]);
    mixture[2 * slots[i] + 1] = static_cast<float>(length * scale * alpha[i]);
  }
  return -length * scale;
}

void Lbfgs::Problem::backtrack(double trial_loss, double slope) {
  constexpr int kTrials = 10;
  const double to_parabola = -slope / (2 * (trial_loss - loss - slope));
  length *= std::isfinite(to_parabola) ? std::clamp(to_parabola, 0.1, 0.5) : 0.1;
  if (++failures < kTrials && slope < 0) return;
  finished = slots.empty();
  slots.clear();  // The history may have misled it.
  length = 1, failures = 0;
}

int Lbfgs::Problem::claim_slot() {
  if (slots.size() < with_y.size()) {
    slots.push_back(static_cast<int>(slots.size()));
  } else {
    std::ranges::rotate(slots, slots.begin() + 1);
  }
  with_gradient.resize(2 * slots.size());
  return slots.back();
}

Lbfgs::Lbfgs(const at::Tensor& starts, Objective objective, Preconditioner preconditioner,
             int history)
    : objective_(std::move(objective)),
      preconditioner_(std::move(preconditioner)),
      points_(starts.contiguous()),
      pairs_(starts.new_empty({starts.size(0), 2 * history, starts[0].numel()})) {
  if (starts.size(0) > 1) pairs_.zero_();  // A problem with a shorter history reads others' slots.
  const at::Tensor losses = objective_(points_, gradients_).cpu();
  smoothed_ = preconditioner_(gradients_);
  const at::Tensor steepness = inner_products(gradients_, smoothed_).cpu();
  for (int i = 0; i < starts.size(0); ++i)
    problems_.push_back({.loss = losses[i].item<double>(),
                         .steepness = steepness[i].item<double>(),
                         .with_y = std::vector<std::vector<double>>(history)});
}

void Lbfgs::aim_at_share(double share) {
  for (Problem& problem : problems_) problem.length = share;
}

bool Lbfgs::finished() const { return std::ranges::all_of(problems_, &Problem::finished); }

bool Lbfgs::step() {
  while (!finished())
    if (attempt()) return true;
  return false;
}

std::int64_t Lbfgs::vectors_in_use() const {
  std::int64_t most = 0;
  for (const Problem& problem : problems_) most = std::max(most, 2 * std::ssize(problem.slots));
  return most;
}

at::Tensor Lbfgs::planned_steps() const {
  const std::int64_t used = vectors_in_use();
  const at::Tensor mixtures = at::zeros({std::ssize(problems_), used});
  std::vector<float> shares;
  shares.reserve(problems_.size());
  for (const Problem& problem : problems_)
    shares.push_back(problem.plan(mixtures.data_ptr<float>() + std::ssize(shares) * used));
  at::Tensor downhill = smoothed_ * per_problem(at::tensor(shares), points_);
  if (used == 0) return downhill;
  return matrix_products(pairs_.narrow(1, 0, used).mT(), mixtures.to(points_.device()))
      .view_as(points_)
      .add_(downhill);
}

bool Lbfgs::attempt() {
  constexpr double kSufficient = 1e-4;  // Armijo's share of the decrease that the slope promises.
  const at::Tensor steps = planned_steps(), points = points_ + steps;
  at::Tensor gradients;
  const at::Tensor losses = objective_(points, gradients).to(points.device(), at::kDouble);
  ++evaluations_;
  const at::Tensor smoothed = preconditioner_(gradients), change = smoothed - smoothed_;
  const at::Tensor figures =
      at::stack({losses, inner_products(steps, gradients_), inner_products(steps, gradients),
                 inner_products(change, gradients_), inner_products(change, gradients),
                 inner_products(smoothed, gradients)},
                1)
          .cpu();

  std::vector<int> moved(problems_.size());
  std::vector<std::int64_t> curved, rows;  // The problems with a new pair, and where it goes.
  for (int i = 0; i < std::ssize(problems_); ++i) {
    Problem& problem = problems_[i];
    const auto [loss, s_g, s_new_g, p_y_g, p_y_new_g, steepness] =
        static_cast<const std::array<double, 6>*>(figures.const_data_ptr())[i];
    if (!(s_g < 0 && loss < problem.loss + kSufficient * s_g)) {
      problem.backtrack(loss, s_g);
      continue;
    }
    moved[i] = 1;
    problem.loss = loss, problem.steepness = steepness, problem.length = 1, problem.failures = 0;
    // A step along which the slope hardly rose says nothing reliable about curvature.
    if (!(s_new_g - s_g > -1e-3 * s_g && p_y_new_g > p_y_g)) continue;
    const int slot = problem.claim_slot();
    problem.with_gradient[2 * slot] = s_g, problem.with_gradient[2 * slot + 1] = p_y_g;
    curved.push_back(i), rows.push_back(i * pairs_.size(1) + 2 * slot);
  }
  if (std::ranges::count(moved, 1) == 0) return false;

  const auto advance = [&](at::Tensor& present, const at::Tensor& trial) {
    present = std::ranges::count(moved, 0) == 0
                  ? trial
                  : at::where(per_problem(at::tensor(moved) > 0, trial), trial, present);
  };
  advance(points_, points), advance(gradients_, gradients), advance(smoothed_, smoothed);
  const at::Tensor from = at::tensor(curved).to(points.device());
  const at::Tensor to = at::tensor(rows).to(points.device());
  pairs_.flatten(0, 1).index_copy_(0, to, steps.flatten(1).index_select(0, from));
  pairs_.flatten(0, 1).index_copy_(0, to + 1, change.flatten(1).index_select(0, from));

  const at::Tensor products =
      matrix_products(pairs_.narrow(1, 0, vectors_in_use()), gradients_).cpu().contiguous();
  for (int i = 0; i < std::ssize(problems_); ++i) {
    Problem& problem = problems_[i];
    const float* first = products.data_ptr<float>() + i * products.size(1);
    std::vector<double> now(first, first + 2 * problem.slots.size());
    if (std::ranges::count(curved, i) > 0) {
      std::vector<double>& with_y = problem.with_y[problem.slots.back()] = now;
      for (std::size_t j = 0; j < now.size(); ++j) with_y[j] -= problem.with_gradient[j];
    }
    problem.with_gradient = std::move(now);
  }
  return true;
}

}  // namespace peri
