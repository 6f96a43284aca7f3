#include "tensor/lbfgs.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/logspace.h>
#include <ATen/ops/tensor.h>

#include "support/support.hpp"
#include "support/tensors.hpp"

namespace peri {
namespace {

at::Tensor unchanged(const at::Tensor& gradient) { return gradient; }

Lbfgs::Objective rosenbrock(double scale) {
  return [scale](const at::Tensor& point, at::Tensor& gradient) {
    const at::Tensor p = point.detach().requires_grad_();
    const at::Tensor loss = scale * ((1 - p[0]).square() + 100 * (p[1] - p[0].square()).square());
    loss.backward();
    gradient = p.grad();
    return loss.item<double>();
  };
}

TEST(Lbfgs, DescendsRosenbrocksValleyAndThenStops) {
  Lbfgs optimizer(at::tensor({-1.2f, 1.f}), rosenbrock(1), unchanged, 5);
  for (double last = optimizer.loss(); optimizer.step(); last = optimizer.loss()) {
    ASSERT_LT(optimizer.loss(), last);
    ASSERT_LT(optimizer.evaluations(), 200);
  }
  EXPECT_LT(test::relative_error(optimizer.point(), at::tensor({1.f, 1.f})), 1e-3);
}

TEST(Lbfgs, IgnoresTheScaleOfTheLoss) {
  Lbfgs plain(at::tensor({-1.2f, 1.f}), rosenbrock(1), unchanged, 5);
  Lbfgs scaled(at::tensor({-1.2f, 1.f}), rosenbrock(0x1p-20), unchanged, 5);
  for (int i = 0; i < 15; ++i) ASSERT_TRUE(plain.step() && scaled.step());
  EXPECT_LT(test::relative_error(scaled.point(), plain.point()), 1e-5);
}

TEST(Lbfgs, APreconditionerUndoesBadScaling) {
  const at::Tensor curvature = at::logspace(0, 6, 200);
  const auto bowl = [&](const at::Tensor& point, at::Tensor& gradient) {
    gradient = 2 * curvature * point;
    return (curvature * point.square()).sum().item<double>();
  };
  const auto remaining = [&](const Lbfgs::Preconditioner& preconditioner) {
    Lbfgs optimizer(test::noise_tensor({200}, 1), bowl, preconditioner, 5);
    for (int i = 0; i < 12; ++i) optimizer.step();
    return optimizer.point().abs().max().item<double>();
  };
  EXPECT_GT(remaining(unchanged), 1);
  EXPECT_LT(remaining([&](const at::Tensor& g) { return g / curvature.pow(0.9); }), 0.01);
}

}  // namespace
}  // namespace peri
