#include "peri/calibration/metric_fit.hpp"

#include <cmath>
#include <sstream>

#include "calibration/logistic_fit.hpp"
#include "peri/calibration/trials.hpp"
#include "peri/core/files.hpp"
#include "peri/core/parallel.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

/// NIST's y = b1 / (1 + exp(b2 - b3 x))^(1/b4) is equation 4 with a = 0. Rat42 has b4 = 1.
void expect_certified(const std::string& name, std::size_t parameters) {
  const std::string text = read_file(test::source_path("tests/calibration/reference/" + name));
  const auto after = [&](const std::string& words) {
    return std::istringstream(text.substr(text.rfind(words) + words.size()));
  };
  std::vector<std::array<double, 3>> b(4, {1, 1, 1});  // Two starts, and the certified value.
  for (std::size_t i = 0; i < parameters; ++i)
    after(std::format("b{} =", i + 1)) >> b[i][0] >> b[i][1] >> b[i][2];
  double residual = 0;
  after("Residual Sum of Squares:") >> residual;
  LogisticProblem problem{{{}, {}}};
  auto rows = after("  x");
  for (double y = 0, x = 0; rows >> y >> x;) {
    problem.terms[0].push_back(1);
    problem.terms[1].push_back(x);
    problem.targets.push_back(y);
    problem.scales.push_back(1);
  }
  const bool free = parameters == 4;
  const BoundedProblem bounded =
      problem.bounded({0, 0, free ? 0.01 : 1, -HUGE_VAL, -HUGE_VAL},
                      {0, HUGE_VAL, free ? 10.0 : 1, HUGE_VAL, HUGE_VAL});
  for (const int start : {0, 1}) {
    const auto [x, cost] = solve_bounded(
        bounded, {{0, b[0][start], b[3][start], std::log(b[3][start]) - b[1][start], b[2][start]}});
    const std::array fitted = {x[1], std::log(x[2]) - x[3], x[4], x[2]};
    for (std::size_t i = 0; i < 4; ++i)
      EXPECT_NEAR(fitted[i] / b[i][2], 1, 1e-7) << name << " b" << i + 1 << " from " << start + 1;
    EXPECT_NEAR(cost / residual, 1, 1e-9);
  }
}

TEST(LeastSquares, GivesNistsCertifiedParametersFromBothStarts) {
  expect_certified("Rat42.dat", 3);
  expect_certified("Rat43.dat", 4);
}

Calibration planted_layers() {
  return {.metric = "vgg",
          .backbone = "vgg16",
          .layers = {"conv1_1", "conv1_2", "pool1", "conv2_1"},
          .shared_curve = Logistic{0.5, 0.98},
          .fits = {{8, {}, -4, {5, 0, 30, 0}}, {20, {}, -3, {0, 0, 15, 0.04}}}};
}

/// A simulated observer's trials. The layers' distances differ in scale.
std::vector<Observation> simulate_pairs(const Calibration& observer, std::int64_t trials) {
  Rng rng(0);
  std::vector<Observation> observations;
  for (int i = 0; i < 300; ++i) {
    std::vector distances = {rng.uniform(), rng.uniform(), rng.uniform(0, 0.1), rng.uniform(0, 99)};
    distances.resize(observer.fits[0].weights.size());
    const double degrees = 8 + 6 * (i % 3);
    observations.push_back({distances, degrees,
                            draw_count(trials, observer.probability(distances, degrees), rng),
                            i % 5});
  }
  return observations;
}

TEST(MetricFit, RecoversPlantedLayerWeightsJointlyAndApart) {
  const Calibration planted = planted_layers();
  const std::vector<Observation> observations = simulate_pairs(planted, kMaxTrialsInRow);
  const std::array ranges = {1.0, 1.0, 0.1, 99.0};
  for (const bool joint : {true, false}) {
    const Calibration found = fit_metric(planted, observations, {.joint = joint}).calibration;
    found.validate();
    ASSERT_EQ(found.fits.size(), joint ? 2 : 3);
    for (const auto& [fit, truth] : {std::pair(found.fits.front(), planted.fits.front()),
                                     std::pair(found.fits.back(), planted.fits.back())}) {
      for (std::size_t i = 0; i < ranges.size(); ++i) {
        EXPECT_GE(fit.weights[i], 0);
        EXPECT_NEAR(fit.weights[i] * ranges[i], truth.weights[i] * ranges[i], 0.1) << joint;
      }
      EXPECT_NEAR(fit.bias, truth.bias, 0.1);
    }
  }
}

TEST(MetricFit, ALayerThatLowersTheRateGetsNoWeight) {
  Calibration contrary = planted_layers();
  for (Calibration::Fit& fit : contrary.fits) fit.weights[1] = -2;
  for (const auto& fit : fit_metric(contrary, simulate_pairs(contrary, 1000)).calibration.fits)
    EXPECT_EQ(fit.weights[1], 0);
}

TEST(MetricFit, FollowsASimilarityDownward) {
  for (const std::string metric : {"ssim", "a score of my own"}) {
    const Calibration planted{.metric = metric, .fits = {{8, Logistic{0.5}, 6, {-10}}}};
    const Calibration found = fit_metric(planted, simulate_pairs(planted, 10'000)).calibration;
    for (const double score : {0.1, 0.5, 0.7, 0.95})
      EXPECT_NEAR(found.probability({&score, 1}, 14), planted.probability({&score, 1}, 14), 0.005);
  }
}

TEST(CrossValidation, AFoldsOwnResponsesNeverReachItsPredictions) {
  std::vector<Observation> observations = simulate_pairs(planted_layers(), 25);
  const MetricFitOptions options{.joint = true, .starts = 4};
  const auto before = cross_validate(planted_layers(), observations, options).predictions;
  for (Observation& observation : observations)
    if (observation.fold == 2) observation.count = observation.count.misses();
  const int threads = thread_count();
  set_thread_count(1);  // Nor do the threads matter.
  const auto after = cross_validate(planted_layers(), observations, options).predictions;
  set_thread_count(threads);
  for (std::size_t i = 0; i < observations.size(); ++i)
    EXPECT_EQ(before[i] == after[i], observations[i].fold == 2);
}

TEST(Agreement, IsSciPysWithTies) {
  const Agreement found = agreement({0.1, 0.4, 0.4, 0.8, 0.7, 0.2}, {0.5, 0.6, 0.9, 0.9, 1, 0.4});
  EXPECT_NEAR(found.pearson, 0.8449258038, 1e-9);
  EXPECT_NEAR(found.spearman, 0.8088235294, 1e-9);
  EXPECT_NEAR(found.mean_absolute_error, 0.2833333333, 1e-9);
  EXPECT_TRUE(std::isnan(agreement({0.1, 0.1, 0.1}, {0.5, 0.6, 0.7}).pearson));
}

}  // namespace
}  // namespace peri
