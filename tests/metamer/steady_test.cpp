#include "peri/metamer/steady.hpp"

#include "peri/image/color.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

constexpr Size kStage{128, 96};

Image stage(int shift = 0) {
  return resize(test::photo({1024, 768}), {256, 192})
      .crop({shift, 96, shift + 128, 192})
      .quantized();
}

/// With a white block whose left edge is at `x`.
Image with_block(Image image, int x) {
  for (int y = 68; y < 80; ++y) std::fill_n(image.pixel(x, y), 10 * image.channels(), 1.0f);
  return image;
}

double mean_difference(const Image& a, const Image& b, const Box& box) {
  const Image one = a.crop(box), other = b.crop(box);
  double sum = 0;
  for (std::size_t i = 0; i < one.values().size(); ++i)
    sum += std::abs(one.values()[i] - other.values()[i]);
  return sum / static_cast<double>(one.values().size());
}

const MongrelOptions kQuick = {.statistics = {.windows = {.scale = 0.7}, .scales = 2, .lags = 3},
                               .color = ColorMode::kGray};

TEST(Steady, AStillSceneStaysExactlyStillInEveryColorMode) {
  for (const ColorMode color :
       {ColorMode::kJoint, ColorMode::kRecolor, ColorMode::kChannels, ColorMode::kGray}) {
    MongrelOptions options = kQuick;
    options.color = color, options.iterations = 4;
    SteadyMongrels steady(options);
    std::string state;
    const Image first = steady.next(stage(), state).image;
    EXPECT_EQ(test::max_difference(first, make_mongrel(stage(), options).image), 0);
    const FrameMongrel second = steady.next(stage(), state);
    EXPECT_EQ(second.continuity, Continuity::kSteady);
    EXPECT_EQ(test::max_difference(second.image, first), 0);
    const FrameMongrel third = steady.next(with_block(stage(), 20), state);
    EXPECT_LT(third.losses.back(), third.losses.front());
  }
}

TEST(Steady, WhatMovesLeavesNoGhostAndDisturbsNothingFarAway) {
  SteadyMongrels steady(kQuick);
  std::string state;
  const Image empty = steady.next(stage(), state).image;
  const Box path{8, 62, 50, 86}, far_away{80, 0, 128, 40};
  FrameMongrel result;
  for (int x = 8; x <= 32; x += 4) {
    result = steady.next(with_block(stage(), x), state);
    EXPECT_EQ(result.continuity, Continuity::kSteady);
    EXPECT_LT(result.error.total, 0.08);
    EXPECT_LT(mean_difference(result.image, empty, far_away), 0.5 / 255);
  }
  EXPECT_GT(mean_difference(result.image, empty, path), 0.05);
  for (int i = 0; i < 3; ++i) result = steady.next(stage(), state);
  EXPECT_LT(mean_difference(result.image, empty, path), 0.5 / 255);
}

TEST(Steady, ACutStartsAfreshAndASaccadeForgetsTheOldFovea) {
  MongrelOptions options = kQuick;
  options.statistics.windows.fovea = 8;
  const Image noise = test::noise_image(kStage, 1, 1).quantized();
  SteadyMongrels steady(options);
  std::string state;
  (void)steady.next(stage(), state, Point{30, 48});
  const FrameMongrel cut = steady.next(noise, state, Point{30, 48});
  EXPECT_EQ(cut.continuity, Continuity::kFresh);
  const Box old_fovea{25, 43, 35, 53}, new_fovea{95, 43, 105, 53};
  EXPECT_EQ(mean_difference(cut.image, noise, old_fovea), 0);

  const FrameMongrel moved = steady.next(noise, state, Point{100, 48});
  EXPECT_EQ(moved.continuity, Continuity::kSaccade);
  EXPECT_EQ(mean_difference(moved.image, noise, new_fovea), 0);
  EXPECT_GT(mean_difference(moved.image, noise, old_fovea), 0.25);  // Unrelated noise gives 1/3.
}

}  // namespace
}  // namespace peri
