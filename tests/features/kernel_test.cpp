// Each hand-vectorised kernel against its composed form, and each gradient against autograd.
#include <ATen/TensorOperators.h>
#include <ATen/ops/complex.h>
#include <hwy/targets.h>

#include "features/mismatch.hpp"
#include "features/steerable.hpp"
#include "peri/core/parallel.hpp"
#include "support/support.hpp"
#include "support/tensors.hpp"

namespace peri {
namespace {

using test::noise_tensor, test::relative_error;

const Backend kComposed{.form = Form::kComposed};

/// Runs a test with the best instruction set, and with the one that every processor has.
class Kernels : public testing::TestWithParam<std::int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};
INSTANTIATE_TEST_SUITE_P(Targets, Kernels, testing::Values(0, HWY_STATIC_TARGET));

TEST_P(Kernels, FilterBankAndItsAdjointMatchAutograd) {
  // Every radix, lengths that are split depth first, and a half-width that ends inside a strip.
  for (const Size grid : {Size{80, 48}, Size{112, 64}, Size{16, 1440}}) {
    FilterBank kernel(grid, {}), composed(grid, kComposed);
    for (const int step : {1, 2}) {
      const Size own{grid.width / step, grid.height / step};
      const at::Tensor parts = noise_tensor({2, 2, own.height, own.width}, 1);
      const at::Tensor responses = at::complex(parts[0], parts[1]);
      responses[1].narrow(0, 3, own.height / 2).zero_();
      responses[1].narrow(1, 0, own.width / 2).zero_();
      const Box region{own.width > 8 ? 8 : 0, 8, own.width, own.height - 8};
      kernel.add_level(responses, region), composed.add_level(responses, region);
    }
    const at::Tensor image = noise_tensor({2, grid.height, grid.width}, 2).requires_grad_();
    std::vector<at::Tensor> actual, expected, given;
    kernel.apply(image.detach(), actual);
    composed.apply(image, expected);
    for (int level = 0; level < 2; ++level) {
      EXPECT_LT(relative_error(actual[level], expected[level]), 1e-5);
      given.push_back(noise_tensor(expected[level].sizes(), 3));
    }
    ((expected[0] * given[0]).sum() + (expected[1] * given[1]).sum()).backward();
    EXPECT_LT(relative_error(kernel.adjoint(given), image.grad()), 1e-5);
    EXPECT_LT(relative_error(composed.adjoint(given), image.grad()), 1e-5);
  }
}

TEST_P(Kernels, PoolerAndItsGradientMatchAutograd) {
  using enum PoolPlan::Kind;
  PoolPlan plan;
  for (int band = 0; const auto kind : {kReal, kRectified, kEnergy, kBand, kParent})
    plan.add_source(kind, band), band += 2;
  plan.pairs = {{0, 1}, {0, 8}, {2, 3}, {4, 6}, {5, 7}, {5, 0}};
  plan.shaped = {0, 4};
  plan.lagged = {1, 4};
  const Size size{136, 72};  // Windows span several blocks, and the last blocks are cut short.
  const at::Tensor bands = noise_tensor({10, size.height, size.width}, 4) + 0.5;
  for (const auto pooling : {Pooling::kFoveated, Pooling::kGlobal}) {
    const auto windows = make_windows(size, {.pooling = pooling, .scale = 1, .aspect = 1});
    for (plan.lag_radius = 0; plan.lag_radius <= 4; ++plan.lag_radius) {
      const bool wrap = pooling == Pooling::kGlobal;
      const auto kernel = Pooler::create(windows, Box::of(size), wrap, plan, {});
      const auto composed = Pooler::create(windows, Box::of(size), wrap, plan, kComposed);
      const at::Tensor expected = composed->pool(bands), given = noise_tensor(expected.sizes(), 5);
      EXPECT_LT(
          ((kernel->pool(bands) - expected).abs() / (1 + expected.abs())).max().item<double>(),
          2e-5);
      const at::Tensor gradient = composed->unpool(given),
                       scale = gradient.abs().mean() + gradient.abs();
      EXPECT_LT(((kernel->unpool(given) - gradient).abs() / scale).max().item<double>(), 2e-3);
    }
  }
}

TEST_P(Kernels, WholeModelsMatchTheirComposedForms) {
  for (const PooledOptions& options :
       std::vector<PooledOptions>{{},
                                  {.scales = 2, .orientations = 3, .lags = 3},
                                  {.model = VisualModel::kEnergy},
                                  {.model = VisualModel::kLuminance}}) {
    const int channels = options.scales == 2 ? 3 : 1;
    const at::Tensor image = noise_tensor({channels, 37, 50}, 6);
    PooledModel kernel({50, 37}, channels, options, {}),
        composed({50, 37}, channels, options, kComposed);
    const at::Tensor expected = composed.measure(image), given = noise_tensor(expected.sizes(), 7);
    EXPECT_LT(relative_error(kernel.measure(image), expected), 1e-5);
    EXPECT_LT(relative_error(kernel.gradient(given), composed.gradient(given)), 1e-4);
  }
}

TEST(PooledModel, FoldingIsTheGradientOfMirroring) {
  const PooledModel model({23, 17}, 1, {}, {});  // Narrower than its margins.
  const at::Tensor image = noise_tensor({1, 17, 23}, 8).requires_grad_();
  const at::Tensor extended = model.extend(image), given = noise_tensor(extended.sizes(), 9);
  extended.backward(given);
  EXPECT_LT(relative_error(model.fold(given), image.grad()), 1e-6);
  const at::Tensor row = extended[0][model.layout().image.top];
  EXPECT_TRUE(row.narrow(0, 0, 44).equal(row.narrow(0, 44, 44)));  // Its period is 2 x (23 - 1).
}

TEST(PooledModel, DoesNotDependOnTheNumberOfThreads) {
  const at::Tensor image = noise_tensor({1, 100, 150}, 10);
  const auto gradient_with = [&](int threads) {
    const int before = thread_count();
    set_thread_count(threads);
    PooledModel model({150, 100}, 1, {}, {});
    at::Tensor gradient = model.gradient(model.measure(image));
    set_thread_count(before);
    return gradient;
  };
  EXPECT_TRUE(gradient_with(1).equal(gradient_with(3)));
}

TEST(Steerable, RealBandsKeepAllThePowerAtAnyNumberOfOrientations) {
  for (int orientations = 2; orientations <= 8; ++orientations) {
    const auto power = [&](Band band) {
      return steerable_responses({&band, 1}, {32, 24}, orientations).abs().square();
    };
    at::Tensor total = power({Band::kHighpass}) + power({Band::kCoarser});
    for (int k = 0; k < orientations; ++k) total += power({Band::kOriented, k});
    EXPECT_LT((total - 1).abs().max().item<double>(), 1e-5) << orientations;
  }
}

}  // namespace
}  // namespace peri
