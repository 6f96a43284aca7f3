#include "peri/sampling/interpolate.hpp"

#include <array>
#include <cmath>

#include "peri/core/rng.hpp"
#include "peri/sampling/ranks.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

struct Value {
  int x;
  int y;
  double value;
};

TEST(Linear, MatchesScipysGriddata) {
  const std::vector<Value> samples = {{1, 2, 0.1},   {37, 0, 0.9}, {18, 9, 0.4}, {7, 17, 0.7},
                                      {29, 14, 0.2}, {39, 27, 1},  {21, 25, 0},  {3, 29, 0.55},
                                      {12, 4, 0.3},  {31, 22, 0.8}};
  // From scipy.interpolate.griddata 1.17.
  const std::vector<Value> expected = {{5, 5, 0.252941},   {20, 3, 0.489933},  {30, 8, 0.491237},
                                       {14, 14, 0.472500}, {24, 18, 0.142857}, {10, 24, 0.420500},
                                       {33, 24, 0.805405}, {35, 15, 0.696721}};
  Image image = Image::filled({40, 30}, 1, NAN);
  Mask mask(image.size());
  for (const auto& [x, y, value] : samples) {
    *image.pixel(x, y) = static_cast<float>(value);
    mask.set(x, y);
  }
  const Image result = interpolate_linear(image, mask);
  for (const auto& [x, y, value] : expected) EXPECT_NEAR(*result.pixel(x, y), value, 2e-6);
}

/// Scattered, clustered, on a grid, or in one line.
Mask awkward_mask(std::uint64_t seed) {
  Rng rng(seed);
  Mask mask({1 + rng.below(14), 1 + rng.below(12)});
  const double share = rng.uniform(0, 0.3);
  const int period = 2 + rng.below(3);
  const int slope = rng.below(3);
  for (int y = 0; y < mask.height(); ++y) {
    for (int x = 0; x < mask.width(); ++x) {
      const bool scattered = rng.uniform() < share;
      const std::array kinds = {scattered, scattered || std::hypot(x - 5, y - 4) < 3,
                                x % period == 1 && y % period == 1,
                                y == slope * x && x % period == 0};
      mask.set(x, y, kinds[seed % kinds.size()]);
    }
  }
  if (mask.count() == 0) mask.set(mask.width() / 2, mask.height() / 2);
  return mask;
}

/// The least value at (x, y) of any plane through three samples round it, or NaN outside the hull.
double lowest_plane(const std::vector<Value>& samples, int x, int y) {
  const auto area = [&](const Value& a, const Value& b) {
    return (a.x - x) * (b.y - y) - (a.y - y) * (b.x - x);
  };
  double lowest = NAN;
  for (const Value& a : samples) {
    for (const Value& b : samples) {
      for (const Value& c : samples) {
        const int wa = area(b, c), wb = area(c, a), wc = area(a, b);
        if (std::min({wa, wb, wc}) >= 0 && wa + wb + wc > 0)
          lowest = std::fmin(lowest, (wa * a.value + wb * b.value + wc * c.value) / (wa + wb + wc));
      }
    }
  }
  return lowest;
}

// Of all triangulations, exactly the Delaunay ones interpolate a paraboloid lowest, and they agree
// on it even where they are ambiguous.
TEST(Linear, IsDelaunayOnAwkwardMasks) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Mask mask = awkward_mask(seed);
    Image bowl(mask.size(), 1);
    std::vector<Value> samples;
    for (int y = 0; y < mask.height(); ++y) {
      for (int x = 0; x < mask.width(); ++x) {
        *bowl.pixel(x, y) = static_cast<float>(x * x + y * y) / 512;
        if (mask(x, y)) samples.push_back({x, y, *bowl.pixel(x, y)});
      }
    }
    const Image result = interpolate_linear(bowl, mask);
    for (int y = 0; y < mask.height(); ++y) {
      for (int x = 0; x < mask.width(); ++x) {
        const double expected = lowest_plane(samples, x, y);
        if (std::isnan(expected)) continue;
        ASSERT_NEAR(*result.pixel(x, y), expected, 1e-6)
            << "seed " << seed << " at " << x << "," << y;
      }
    }
  }
}

TEST(Interpolate, FillsEveryPixelFromTheSamplesAlone) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const Mask mask = awkward_mask(seed);
    const Image flat = Image::filled(mask.size(), 3, static_cast<float>(seed) / 400);
    Image known = Image::filled(mask.size(), 3, NAN);
    copy_pixels(flat, mask, known);
    ASSERT_EQ(test::max_difference(interpolate_linear(known, mask), flat), 0) << seed;
    ASSERT_LT(test::max_difference(interpolate_gaussian(known, mask), flat), 1e-5) << seed;
  }
}

TEST(Linear, TakesTheNearestPointOfTheHullOutsideIt) {
  Image image = Image::filled({9, 5}, 1, 0);
  Mask mask(image.size());
  mask.set(2, 2);
  mask.set(6, 2);
  *image.pixel(6, 2) = 1;
  const Image result = interpolate_linear(image, mask);
  EXPECT_EQ(*result.pixel(0, 0), 0);
  EXPECT_EQ(*result.pixel(3, 4), 0.25);
  EXPECT_EQ(*result.pixel(8, 4), 1);
}

TEST(Linear, KeepsAPlaneAtTheLargestSide) {
  Image ramp({kMaxSide, 20}, 1);
  for (int y = 0; y < 20; ++y)
    for (int x = 0; x < kMaxSide; ++x) *ramp.pixel(x, y) = static_cast<float>(x + 999 * y) / 1e5f;
  Mask mask = RankMap(0).uniform(ramp.size(), 0.7);
  for (const int x : {0, kMaxSide - 1})
    for (const int y : {0, 19}) mask.set(x, y);
  EXPECT_LT(test::max_difference(interpolate_linear(ramp, mask), ramp), 1e-5);
}

TEST(Gaussian, WeighsByHalfTheSpacingAndKeepsFullAreas) {
  Image image = Image::filled({200, 200}, 1, 0);
  Mask mask(image.size());
  for (int y = 0; y < 200; ++y)
    for (int x = 0; x < 200; ++x) mask.set(x, y, (x % 10 == 0 && y % 10 == 0) || x < 20);
  *image.pixel(120, 100) = *image.pixel(19, 50) = 1;
  const Image result = interpolate_gaussian(image, mask);
  EXPECT_NEAR(*result.pixel(120, 100), 100 / (2 * std::numbers::pi * 25), 0.1);  // Area x density.
  EXPECT_EQ(*result.pixel(19, 50), 1);
}

}  // namespace
}  // namespace peri
