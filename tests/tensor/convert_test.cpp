#include "tensor/convert.hpp"

#include "support/support.hpp"
#include "tensor/device.hpp"

namespace peri {
namespace {

TEST(Convert, ViewsAnImageAsChannelsRowsAndColumns) {
  const Image image = test::noise_image({5, 4}, 1);
  const at::Tensor tensor = as_tensor(image);
  EXPECT_EQ(tensor[0][2][3][1].item<float>(), image.pixel(1, 3)[2]);
  EXPECT_EQ(test::max_difference(to_image(tensor.contiguous()), image), 0);
}

TEST(Device, ResolvesAutoAndRefusesWhatIsNotThere) {
  const Device device = resolve({});
  EXPECT_NE(device.name, "auto");
  EXPECT_NE(device.precision, Precision::kAuto);
  EXPECT_EQ(tensor_options({"cpu", Precision::kBfloat16}).dtype(), at::kBFloat16);
  EXPECT_THAT([] { resolve({"cuda:99"}); }, test::throws("is not there"));
  EXPECT_THAT([] { resolve({"gpu"}); }, test::throws<OptionError>("must be auto, cpu"));
}

}  // namespace
}  // namespace peri
