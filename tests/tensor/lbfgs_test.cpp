#include "tensor/lbfgs.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/logspace.h>
#include <ATen/ops/tensor.h>

#include "support/support.hpp"
#include "support/tensors.hpp"

namespace peri {
namespace {

at::Tensor unchanged(const at::Tensor& gradient) { return gradient; }

at::Tensor valley_start() { return at::tensor({-1.2f, 1.f}).view({1, 2}); }

Lbfgs::Objective rosenbrock(double scale) {
  return [scale](const at::Tensor& point, at::Tensor& gradient) {
    const at::Tensor p = point.detach().requires_grad_(), x = p.select(1, 0), y = p.select(1, 1);
    const at::Tensor loss = scale * ((1 - x).square() + 100 * (y - x.square()).square());
    loss.sum().backward();
    gradient = p.grad();
    return loss.detach();
  };
}

TEST(Lbfgs, DescendsRosenbrocksValleyAndThenStops) {
  Lbfgs optimizer(valley_start(), rosenbrock(1), unchanged, 5);
  for (double last = optimizer.loss(); optimizer.step(); last = optimizer.loss()) {
    ASSERT_LT(optimizer.loss(), last);
    ASSERT_LT(optimizer.evaluations(), 200);
  }
  EXPECT_LT(test::relative_error(optimizer.points()[0], at::tensor({1.f, 1.f})), 1e-3);
}

TEST(Lbfgs, IgnoresTheScaleOfTheLoss) {
  Lbfgs plain(valley_start(), rosenbrock(1), unchanged, 5);
  Lbfgs scaled(valley_start(), rosenbrock(0x1p-20), unchanged, 5);
  for (int i = 0; i < 15; ++i) ASSERT_TRUE(plain.step() && scaled.step());
  EXPECT_LT(test::relative_error(scaled.points(), plain.points()), 1e-5);
}

TEST(Lbfgs, EachProblemOfABatchTakesItsOwnSteps) {
  const at::Tensor starts = at::tensor({-1.2f, 1.f, 1.f, 1.f, 2.f, -3.f}).view({3, 2});
  Lbfgs batch(starts, rosenbrock(1), unchanged, 5);
  for (int i = 0; i < 20; ++i) batch.attempt();
  for (int problem = 0; problem < 3; ++problem) {
    Lbfgs alone(starts.narrow(0, problem, 1), rosenbrock(1), unchanged, 5);
    for (int i = 0; i < 20; ++i) alone.attempt();
    EXPECT_LT(test::relative_error(batch.points()[problem], alone.points()[0]), 1e-3) << problem;
  }
}

TEST(Lbfgs, APreconditionerUndoesBadScaling) {
  const at::Tensor curvature = at::logspace(0, 6, 200);
  const auto bowl = [&](const at::Tensor& point, at::Tensor& gradient) {
    gradient = 2 * curvature * point;
    return (curvature * point.square()).sum(1);
  };
  const auto remaining = [&](const Lbfgs::Preconditioner& preconditioner) {
    Lbfgs optimizer(test::noise_tensor({1, 200}, 1), bowl, preconditioner, 5);
    for (int i = 0; i < 12; ++i) optimizer.step();
    return optimizer.points().abs().max().item<double>();
  };
  EXPECT_GT(remaining(unchanged), 1);
  EXPECT_LT(remaining([&](const at::Tensor& g) { return g / curvature.pow(0.9); }), 0.01);
}

}  // namespace
}  // namespace peri
