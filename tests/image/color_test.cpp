#include "peri/image/color.hpp"

#include "support/support.hpp"

namespace peri {
namespace {

TEST(Color, LumaIsBt601) {
  Image primaries = Image::filled({3, 1}, 3, 0);
  for (int c = 0; c < 3; ++c) primaries.pixel(c, 0)[c] = 1;
  const Image gray = luma(primaries);
  EXPECT_NEAR(gray.values()[0], 0.299, 1e-6);
  EXPECT_NEAR(gray.values()[1], 0.587, 1e-6);
  EXPECT_NEAR(gray.values()[2], 0.114, 1e-6);
}

TEST(Color, GrayAsRgbIsExactlyGray) {
  const Image gray = test::noise_image({9, 7}, 1, 1);
  EXPECT_TRUE(is_gray(to_rgb(gray)));
  EXPECT_FALSE(is_gray(test::noise_image({9, 7}, 1)));
  EXPECT_EQ(test::max_difference(luma(to_rgb(gray)), gray), 0);
}

TEST(Color, RecoloringWithItsOwnLumaChangesNothing) {
  const Image color = test::noise_image({16, 16}, 2);
  EXPECT_LT(test::max_difference(recolor(luma(color), color), color), 1e-5);
}

TEST(Color, RecoloringKeepsTheNewLumaAndTheRange) {
  const Image gray = test::noise_image({16, 16}, 3, 1);
  const Image result = recolor(gray, test::noise_image({16, 16}, 4));
  EXPECT_LT(test::max_difference(luma(result), gray), 1e-5);
  for (const float value : result.values()) EXPECT_NEAR(value, 0.5, 0.5 + 1e-6);
  EXPECT_FALSE(is_gray(result));
}

}  // namespace
}  // namespace peri
