#include "peri/field/field.hpp"

#include <cmath>

#include "peri/core/rng.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

constexpr Size k4K{3840, 2160};

TEST(VisualField, MeasuresTheAngleBetweenTwoRays) {
  const VisualField field(k4K, {.gaze = Point{-0.5, 1079.5}});
  EXPECT_NEAR(field.eccentricity_deg({3839.5, 1079.5}), 46.4, 0.01);
}

TEST(VisualField, APatchSpansThePapersDegrees) {
  const VisualField field(k4K, {});
  for (const auto& [degrees, span] : {std::pair{8, 3.21}, {14, 3.08}, {20, 2.89}}) {
    const double x = 1919.5 + 70 * 64 * std::tan(degrees * std::numbers::pi / 180);
    EXPECT_NEAR(
        field.eccentricity_deg({x + 128, 1079.5}) - field.eccentricity_deg({x - 128, 1079.5}), span,
        0.005);
  }
}

TEST(VisualField, FitsASmallImageUnlessToldOtherwise) {
  const Point top{255.5, -0.5};
  EXPECT_NEAR(VisualField({512, 512}, {}).eccentricity_deg(top), 13.55, 0.01);  // atan(16.875 / 70)
  EXPECT_NEAR(VisualField({512, 512}, {.native = true}).eccentricity_deg(top), 3.27, 0.01);
  EXPECT_EQ(VisualField({512, 512}, {.ppd = 32}).eccentricity_deg(top), 8);
}

TEST(VisualField, WeightsFollowEachPixelsEccentricity) {
  Rng rng(0);
  for (int trial = 0; trial < 200; ++trial) {
    Viewing viewing{.display = {.distance_cm = rng.uniform(10, 80)},
                    .gaze = Point{rng.uniform(-300, 900), rng.uniform(-200, 600)}};
    if (trial % 4 == 0) viewing.ppd = rng.uniform(5, 60);
    const VisualField field({640, 360}, viewing);
    const int y = rng.below(360);
    std::vector<float> weights(600);
    field.inside(14, 2, 40, y, weights);
    for (int i = 0; i < 600; ++i)
      ASSERT_NEAR(weights[i],
                  std::clamp((16 - field.eccentricity_deg({40.0 + i, 1.0 * y})) / 2, 0.0, 1.0),
                  1e-6);
  }
}

}  // namespace
}  // namespace peri
