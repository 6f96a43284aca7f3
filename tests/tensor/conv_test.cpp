#include "tensor/conv.hpp"

#include <ATen/core/grad_mode.h>
#include <hwy/targets.h>

#include <array>
#include <vector>

#include "support/support.hpp"
#include "support/tensors.hpp"
#include "tensor/resample.hpp"

namespace peri {
namespace {

using test::noise_tensor;
using test::relative_error;

/// The output and every gradient of one seeded problem, by our kernels or by LibTorch.
std::vector<at::Tensor> solve(std::uint64_t seed, bool composed) {
  Rng rng(seed);
  const int side = 1 + 2 * rng.below(3);
  const int in = 1 + rng.below(70);
  const int out = 1 + rng.below(70);
  const int height = 1 + rng.below(30);
  const int width = 1 + rng.below(30);
  const at::Tensor x = noise_tensor({2, height + 2, width + 3, in}, 1).requires_grad_();
  const at::Tensor weight = noise_tensor({out, in, side, side}, 2).requires_grad_();
  const at::Tensor bias = noise_tensor({out}, 3).requires_grad_();
  const at::Tensor residual = noise_tensor({2, out, height, width}, 4).requires_grad_();
  const at::Tensor crop = x.permute({0, 3, 1, 2}).narrow(2, 1, height).narrow(3, 2, width);
  const float slope = std::array{0.0f, 0.2f, 1.0f}[rng.below(3)];
  const Conv conv(weight, bias);
  const at::Tensor y =
      composed ? conv.composed(crop, slope, residual) : conv(crop, slope, residual);
  // The factor vanishes at the activation's kink, where rounding could pick the other side.
  y.backward(noise_tensor(y.sizes(), 5) * (y - residual).detach());
  const at::NoGradGuard no_grad;
  return {y,           composed ? y : conv(crop, slope, residual),
          x.grad(),    weight.grad(),
          bias.grad(), residual.grad()};
}

TEST(Conv, MatchesLibTorchWithItsGradientsOnEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (std::uint64_t seed = 0; seed < 24; ++seed) {
      const auto ours = solve(seed, false);
      const auto theirs = solve(seed, true);
      for (std::size_t i = 0; i < ours.size(); ++i)
        EXPECT_LT(relative_error(ours[i], theirs[i]), 1e-4)
            << hwy::TargetName(target) << ", seed " << seed << ", tensor " << i;
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Resample, ShiftsEqualLibTorchsBilinear) {
  for (const std::int64_t height : {1, 5}) {
    const at::Tensor x = noise_tensor({2, 3, height, 4}, 0);
    EXPECT_LT(relative_error(upsample_by_shifts(x), upsample(x)), 1e-6);
  }
}

TEST(Resample, DepthHoldsRowThenColumnThenChannel) {
  const at::Tensor x = noise_tensor({2, 3, 4, 6}, 0);
  const at::Tensor deep = space_to_depth(x);
  EXPECT_TRUE(deep[1][(1 * 2 + 0) * 3 + 2][1][2].equal(x[1][2][3][4]));
  EXPECT_TRUE(depth_to_space(deep).equal(x));
}

}  // namespace
}  // namespace peri
