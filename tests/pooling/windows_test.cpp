#include "peri/pooling/windows.hpp"

#include <sstream>

#include "peri/core/files.hpp"
#include "peri/pooling/outline.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

enum Column { kRing = 1, kAngle, kX, kY, kMass, kFirstLevelMass = 7 };

std::vector<std::vector<double>> read_reference(const std::string& name) {
  std::string text = read_file(test::source_path("tests/pooling/reference") / name);
  std::ranges::replace(text, ',', ' ');
  std::istringstream lines(text.substr(text.find('\n') + 1));
  std::vector<std::vector<double>> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream numbers(line);
    rows.emplace_back(std::istream_iterator<double>(numbers), std::istream_iterator<double>());
  }
  return rows;
}

void expect_freemans(const std::string& name, Size size, const WindowOptions& options,
                     double mass_tolerance, double pixel_tolerance) {
  const auto expected = read_reference(name);
  const auto windows = make_windows(size, options);
  ASSERT_EQ(windows.size(), expected.size());
  for (auto row = expected.begin(); const Window& window : windows) {
    const std::vector<double>& his = *row++;
    EXPECT_EQ(window.ring, his[kRing]);
    EXPECT_EQ(window.angle, his[kAngle]);
    if (his[kMass] <= 1) continue;
    EXPECT_NEAR(window.mass() / his[kMass], 1, mass_tolerance);
    EXPECT_NEAR(window.centroid().x, his[kX], pixel_tolerance);
    EXPECT_NEAR(window.centroid().y, his[kY], pixel_tolerance);
  }
}

TEST(Windows, MatchFreemans) {
  expect_freemans("windows_512x512_s0.5_a2.csv", {512, 512}, {}, 0.001, 0.05);
  expect_freemans("windows_512x512_s0.25_a2.csv", {512, 512}, {.scale = 0.25}, 0.0185, 0.12);
  expect_freemans("windows_h384w512_s0.7_a1_offcentre.csv", {512, 384},
                  {.scale = 0.7, .aspect = 1, .gaze = Point{299.5, 99.5}}, 0.001, 0.05);
}

TEST(Windows, ShrinkAsFreemansDo) {
  const auto expected = read_reference("windows_512x512_s0.5_a2.csv");
  for (auto row = expected.begin(); Window window : make_windows({512, 512}, {})) {
    const std::vector<double>& his = *row++;
    for (int level = 1; level <= 4 && his[kMass] > 1; ++level) {
      window = halve(window, {1024 >> level, 1024 >> level});
      EXPECT_NEAR(window.mass() / his[kFirstLevelMass + 2 * level], 1, 0.002) << level;
    }
  }
}

TEST(Windows, ShareEveryPixelWithTheFovea) {
  const Size size{91, 67};
  for (const WindowOptions& options : std::vector<WindowOptions>{
           {},
           {.scale = 0.05, .gaze = Point{30, 20}},  // On a pixel, so the seam is on a row.
           {.scale = 1.5, .aspect = 0.5, .overlap = 1},
           {.overlap = 0.05, .fovea = 12},
           {.gaze = Point{-400, 900}},
           {.pooling = Pooling::kGlobal}}) {
    std::vector<float> total = fovea_share(size, options);
    for (const Window& window : make_windows(size, options))
      for (int y = window.box.top; y < window.box.bottom; ++y)
        for (int x = window.box.left; x < window.box.right; ++x)
          total[y * size.width + x] += window.at(x, y);
    EXPECT_THAT(total, testing::Each(testing::FloatNear(1, 1e-6)));
  }
}

TEST(Windows, FoveaFadesWhereFreemansDoes) {
  const auto share = fovea_share({512, 512}, {.gaze = Point{0, 0}});  // From 6.8 to 8.7 pixels.
  EXPECT_EQ(share[6], 1);
  EXPECT_GT(share[7], share[8]);
  EXPECT_LT(share[7], 1);
  EXPECT_GT(share[8], 0);
  EXPECT_EQ(share[9], 0);
}

TEST(Windows, RefuseBadOptions) {
  EXPECT_THAT([] { WindowOptions{.scale = NAN}.validate(); }, test::throws<OptionError>("scale"));
  EXPECT_THAT([] { WindowOptions{.overlap = 0}.validate(); }, test::throws<OptionError>("overlap"));
  EXPECT_THAT([] { return make_windows({32, 32}, {.fovea = 100}); }, test::throws("is fovea"));
}

TEST(Windows, AreOutlinedRoundTheGaze) {
  const Image gray = Image::filled({64, 64}, 1, 0.5);
  const Image outlined = outline_windows(gray, {.gaze = Point{20, 32}, .fovea = 8});
  const auto is_line = [&](int x) { return outlined.pixel(x, 32)[0] != 0.5f; };
  for (int x = 11; x < 30; ++x) EXPECT_FALSE(is_line(x)) << x;
  EXPECT_TRUE(is_line(30));  // Half height is half a ring step out: 8 x 1.28 pixels.
}

}  // namespace
}  // namespace peri
