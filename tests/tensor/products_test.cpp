#include <ATen/core/grad_mode.h>
#include <hwy/targets.h>

#include "support/support.hpp"
#include "support/tensors.hpp"
#include "tensor/conv.hpp"
#include "tensor/gram.hpp"
#include "tensor/pool.hpp"

namespace peri {
namespace {

at::Tensor pixels(int channels, int height, int width, std::uint64_t seed) {
  return test::noise_tensor({2, height, width, channels}, seed).permute({0, 3, 1, 2});
}

TEST(Kernels, WideFiltersAndGramMatricesEqualLibTorchOnEveryInstructionSet) {
  const at::NoGradGuard no_grad;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    const at::Tensor x = pixels(144, 13, 20, 0), center = test::noise_tensor({144}, 1);
    const Conv wide(test::noise_tensor({160, 144, 3, 3}, 2), test::noise_tensor({160}, 3));
    EXPECT_LT(test::relative_error(wide(x, 0), wide.composed(x, 0)), 1e-4);
    const at::Tensor rows = x.flatten(2) - center.view({-1, 1}), matrices = rows.bmm(rows.mT());
    EXPECT_LT(test::relative_error(gram(x, center), matrices), 1e-5);
    EXPECT_LT(
        test::relative_error(mix_channels(x, center, matrices).flatten(2), matrices.bmm(rows)),
        1e-5);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Kernels, PoolingAndItsGradientEqualTheComposedForm) {
  const at::Tensor x = pixels(5, 7, 9, 0).relu(), gradient = pixels(5, 3, 4, 1),
                   added = pixels(5, 7, 9, 2);
  const auto composed = [](const at::Tensor& tensor) { return tensor.to(at::kDouble); };
  for (const PoolKind kind : {PoolKind::kMax, PoolKind::kAverage}) {
    EXPECT_LT(test::relative_error(pool(x, kind), pool(composed(x), kind)), 1e-6);
    EXPECT_LT(
        test::relative_error(unpool_gated(gradient, x, kind, added),
                             unpool_gated(composed(gradient), composed(x), kind, composed(added))),
        1e-6);
  }
}

}  // namespace
}  // namespace peri
