#include "peri/core/files.hpp"
#include "peri/core/json.hpp"
#include "peri/image/io.hpp"
#include "peri/metric/detection.hpp"
#include "support/backbones.hpp"

namespace peri {
namespace {

void expect_reference_scores(const Meter& meter, double tolerance) {
  const auto folder = test::source_path("tests/metric/reference");
  const Json pairs = Json::parse(read_file(folder / "scores.json"));
  ASSERT_EQ(pairs.size(), 3);
  for (const auto& [name, expected] : pairs.items()) {
    const Distances distances = meter(read_image(folder / expected["reference"].get<std::string>()),
                                      read_image(folder / name));
    for (std::size_t i = 0; i < distances.size(); ++i) {
      const std::string metric = name_of(meter.metrics()[i]);
      if (metric != "vgg") {
        EXPECT_NEAR(distances[i].value, expected[metric], tolerance) << name << " " << metric;
        continue;
      }
      std::size_t layer = 0;
      for (const auto& [key, value] : expected["vgg16"].items())
        EXPECT_NEAR(distances[i].layers.at(layer++) / value.get<double>(), 1, tolerance)
            << name << " " << key;
    }
  }
}

TEST(Metrics, PixelMetricsEqualTheReference) {
  expect_reference_scores(Meter({Metric::kL2, Metric::kPsnr, Metric::kSsim, Metric::kMsSsim}),
                          1e-4);
}

using RealMetrics = test::WithVgg16;

TEST_F(RealMetrics, LpipsAndTheLayersEqualTheReference) {
  const std::vector metrics = {Metric::kLpips, Metric::kVgg};
  expect_reference_scores(Meter(metrics, Vgg::load("vgg16", {.precision = Precision::kFloat32})),
                          1e-4);
  expect_reference_scores(Meter(metrics, Vgg::load("vgg16", {})), 2e-3);
}

TEST(Metrics, APatchScoresAsAPairOfItsOwn) {
  const Meter meter({Metric::kLpips, Metric::kVgg, Metric::kSsim}, test::untrained_vgg());
  const Image a = test::photo({100, 60}), b = test::noise_image(a.size(), 0);
  const std::vector<Box> boxes = {{0, 0, 40, 40}, {30, 10, 70, 50}, {60, 20, 100, 60}};
  const auto patches = meter.patches(a, b, boxes);
  for (std::size_t i = 0; i < boxes.size(); ++i)
    for (std::size_t m = 0; m < 3; ++m)
      EXPECT_NEAR(patches[i][m].value, meter(a.crop(boxes[i]), b.crop(boxes[i]))[m].value, 1e-5);
}

class Detecting : public testing::Test {
 protected:
  Detection detect(const Box& damaged, const ScoreOptions& options) const {
    Image changed = original;
    for (int y = damaged.top; y < damaged.bottom; ++y)
      std::fill(changed.pixel(damaged.left, y), changed.pixel(damaged.right, y), 1.0f);
    return scorer.detect(original, changed, options)[0];
  }
  Scorer scorer{Meter({Metric::kSsim}),
                {Calibration::load(shipped_path("data/calibrations/ssim.json"))}};
  Image original = test::photo({1700, 300});
  ScoreOptions seen{.viewing = {.ppd = scorer.calibrations()[0].ppd, .gaze = Point{100, 150}}};
};

TEST_F(Detecting, EveryPixelCounts) {
  for (const ScoreOptions& options : {seen, ScoreOptions{.eccentricity_deg = 8}}) {
    const Detection clean = detect({}, options);
    EXPECT_GT(detect({1690, 297, 1700, 300}, options).probability, clean.probability);
    double weights = 0;
    for (const PatchScore& patch : clean.patches) weights += patch.weight;
    EXPECT_NEAR(weights, 1, 1e-12);
  }
  EXPECT_NEAR(detect({}, {.eccentricity_deg = 8}).probability, 0.476, 5e-4);  // Table 4 at SSIM 1.
}

TEST_F(Detecting, FovealDamageCountsOnlyTowardTheWorstPatchUntilTheGazeMoves) {
  const Box damage{0, 0, 200, 300};
  EXPECT_EQ(detect(damage, seen).probability, detect({}, seen).probability);
  EXPECT_GT(detect(damage, seen).worst_probability, 0.7);
  seen.viewing.gaze = Point{1600, 150};
  EXPECT_GT(detect(damage, seen).probability, detect({}, seen).probability + 0.01);
}

TEST_F(Detecting, BeyondTheMeasuredRangeIsItsEndAndAllFoveaIsRefused) {
  const Box damage{0, 0, 900, 300};
  EXPECT_EQ(detect(damage, {.eccentricity_deg = 45}).probability,
            detect(damage, {.eccentricity_deg = 20}).probability);
  original = test::photo({300, 300});
  EXPECT_THAT([&] { detect({}, seen); }, test::throws<UsageError>("fovea"));
}

TEST(Calibrations, OneIsRefusedOnAnotherBackbone) {
  const Calibration oxford = Calibration::load(shipped_path("data/calibrations/vgg.json"));
  EXPECT_THAT([&] { Scorer(Meter({Metric::kVgg}, test::untrained_vgg()), {oxford}); },
              test::throws<UsageError>("fitted on vgg19"));
  EXPECT_FALSE(published_calibration(Metric::kVgg, "vgg16"));
}

}  // namespace
}  // namespace peri
