#include "peri/features/pooled.hpp"

#include "features/catalog.hpp"
#include "peri/image/color.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

Image plus(Image image, float offset, const Box& box) {
  for (int y = box.top; y < box.bottom; ++y)
    for (int x = box.left; x < box.right; ++x) *image.pixel(x, y) += offset;
  return image;
}

TEST(Catalog, HasThePublishedCounts) {
  EXPECT_EQ(Catalog({}, 1).statistics.size(), 810);
  EXPECT_EQ(Catalog({.model = VisualModel::kEnergy}, 1).statistics.size(), 17);
  EXPECT_EQ(Catalog({.model = VisualModel::kLuminance}, 1).statistics.size(), 1);
}

TEST(PooledError, IsZeroForTheImageItself) {
  const Image image = test::noise_image({40, 30}, 1);
  EXPECT_EQ(pooled_error(image, image, {}).total, 0);
}

TEST(PooledError, IsInUnitsOfTheLocalDeviation) {
  const Image image = test::noise_image({64, 64}, 2, 1);  // Uniform, so its variance is 1/12.
  const PooledError error = pooled_error(image, plus(image, 0.1, Box::of(image.size())),
                                         {.windows = {.pooling = Pooling::kGlobal}});
  for (const auto& [family, value] : error.families) {
    if (family == "pixel_mean") {
      EXPECT_NEAR(value, 0.1 * std::sqrt(12), 0.005);
    } else if (family != "magnitude_mean") {  // That holds the mean of the lowpass.
      EXPECT_LT(value, 1e-3) << family;
    }
  }
}

TEST(PooledStatistics, SeeNothingOfTheOppositeEdge) {
  const Image flat = Image::filled({256, 128}, 1, 0.2), lit = plus(flat, 0.6, {248, 0, 256, 128});
  const auto magnitude_at_left = [&](Boundary boundary) {
    const Table table = pooled_statistics({{"lit", lit}}, {.boundary = boundary});
    const auto column =
        std::ranges::find(table.columns, "magnitude_s2_k0_mean") - table.columns.begin();
    double largest = 0;
    for (const auto& row : table.rows)
      if (std::get<double>(row[3]) < 40) largest = std::max(largest, std::get<double>(row[column]));
    return largest;
  };
  EXPECT_GT(magnitude_at_left(Boundary::kCircular), 0.05);
  EXPECT_LT(magnitude_at_left(Boundary::kMirror), 0.5 / 255);
}

TEST(PooledStatistics, RefuseWhatTheyCannotDo) {
  const auto pooling = [](Size size, const PooledOptions& options, int channels = 1) {
    return [=] {
      const Image image = Image::filled(size, channels, 0);
      return pooled_error(image, image, options);
    };
  };
  EXPECT_THAT(pooling({64, 15}, {}), test::throws("at least 16x16"));
  EXPECT_THAT(pooling({4000, 3100}, {}, 3), test::throws("12 megapixels in joint colour"));
  EXPECT_THAT(pooling({200, 128}, {.boundary = Boundary::kCircular}),
              test::throws("such as 256x128"));
  EXPECT_THAT(pooling({64, 64}, {.lags = 4}), test::throws<OptionError>("must be odd"));
  EXPECT_THAT(pooling({256, 256}, {.windows = {.scale = 0.01}}), test::throws("raise the scale"));
  const Image color = test::noise_image({32, 32}, 3);
  EXPECT_THAT([&] { return pooled_error(color, luma(color), {}); },
              test::throws("one size and kind"));
}

}  // namespace
}  // namespace peri
