// The reference values are SciPy 1.17's: binomtest, PchipInterpolator, and Nelder-Mead on the
// binomial likelihood.
#include <cmath>

#include "peri/calibration/psychometric.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

LevelCounts of_hundred(const std::map<double, int>& hits) {
  LevelCounts counts;
  for (const auto& [level, count] : hits) counts[level] = {count, 100};
  return counts;
}

const LevelCounts kFalling = of_hundred({{0, 97}, {3, 90}, {5, 83}, {7.5, 71}, {10, 58}});

template <class Curve>
LevelCounts simulate_levels(const Curve& curve, const std::vector<double>& levels, int trials,
                            std::uint64_t seed) {
  Rng rng(seed);
  LevelCounts counts;
  for (const double level : levels)
    for (int i = 0; i < trials; ++i) counts[level] += {rng.uniform() < curve(level) ? 1 : 0, 1};
  return counts;
}

TEST(Binomial, TestsAndIntervalsAreSciPys) {
  for (const auto& [count, chance, p_value, low, high] :
       {std::tuple{Count{28, 75}, 0.5, 0.03695490403, 0.2643019117, 0.4926953700},
        {Count{0, 10}, 0.5, 0.001953125, 0.0, 0.3084971078},
        {Count{139, 375}, 0.3, 0.003352349502, 0.3216410261, 0.4217518660},
        {Count{500'600, 1'000'000}, 0.5, 0.2305279286, 0.4996195182, 0.5015804784}}) {
    EXPECT_NEAR(count.p_value(chance), p_value, 1e-8);
    EXPECT_NEAR(count.interval().low, low, 1e-8);
    EXPECT_NEAR(count.interval().high, high, 1e-8);
  }
}

TEST(Binomial, DrawsHaveTheMeanAndVariance) {
  Rng rng(1);
  double mean = 0;
  double variance = 0;
  for (int i = 0; i < 4000; ++i) {
    const auto hits = static_cast<double>(draw_count(50, 0.8, rng).hits);
    mean += hits / 4000;
    variance += (hits - 40) * (hits - 40) / 4000;
  }
  EXPECT_NEAR(mean, 40, 0.15);
  EXPECT_NEAR(variance, 8, 0.6);
  EXPECT_EQ(draw_count(50, 1, rng).hits, 50);
}

TEST(Threshold, TheCubicIsSciPysPchipOfTheInverse) {
  EXPECT_NEAR(interpolate_threshold(kFalling, 0.75).value_or(0), 6.71328045, 1e-8);
  EXPECT_NEAR(interpolate_threshold(kFalling, 0.95).value_or(0), 0.96501458, 1e-8);
  EXPECT_NEAR(interpolate_threshold(kFalling, 0.6).value_or(0), 9.62934807, 1e-8);
  EXPECT_FALSE(interpolate_threshold(kFalling, 0.55));
  // The two middle levels are out of order, and pool to 75% at 2.5.
  EXPECT_NEAR(
      interpolate_threshold(of_hundred({{1, 50}, {2, 80}, {3, 70}, {4, 99}}), 0.75).value_or(0),
      2.5, 1e-12);
}

TEST(Threshold, HasTheMaximumLikelihoodInAnyUnitAndDirection) {
  const ThresholdFit fit = fit_threshold(kFalling);
  EXPECT_NEAR(fit.threshold.value_or(0), 6.526182, 1e-4);
  EXPECT_NEAR(fit.curve.lapse, 0.011129, 1e-5);
  EXPECT_NEAR(fit.deviance, 0.159341137, 1e-7);
  LevelCounts rising;
  for (const auto& [level, count] : kFalling) rising[(10 - level) * 1e-6] = count;
  EXPECT_NEAR(fit_threshold(rising).threshold.value_or(0), 3.473818e-6, 1e-10);
}

TEST(Threshold, IntervalsCoverASimulatedObserversThreshold) {
  const Psychometric observer{.chance = 0.25, .offset = -2, .slope = 2, .log_levels = true};
  int covered = 0;
  double mean = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const ThresholdFit fit =
        fit_threshold(simulate_levels(observer, {0.5, 1, 2, 3, 5, 10}, 150, seed),
                      {.chance = 0.25, .log_levels = true, .bootstrap = {200, seed}});
    const auto [low, high] = fit.interval.value_or(Interval());
    mean += fit.threshold.value_or(0) / 60;
    EXPECT_LT(high - low, 0.7);
    covered += low < std::numbers::e && std::numbers::e < high ? 1 : 0;
  }
  EXPECT_NEAR(mean, std::numbers::e, 0.05);  // Three standard errors.
  EXPECT_GE(covered, 52);                    // At 95%, fewer has a probability of 0.3%.
}

TEST(Threshold, OutsideTheTestedLevelsIsNone) {
  for (const auto& counts : {of_hundred({{1, 50}, {2, 55}, {3, 64}}),
                             of_hundred({{1, 100}, {2, 100}}), of_hundred({{1, 50}, {2, 50}})}) {
    EXPECT_FALSE(fit_threshold(counts).threshold);
    EXPECT_FALSE(interpolate_threshold(counts, 0.75));
  }
  EXPECT_THAT([] { fit_threshold(of_hundred({{1, 75}})); }, test::throws("at least two levels"));
  EXPECT_THAT([] { fit_threshold(kFalling, {.log_levels = true}); }, test::throws("above 0"));
}

TEST(CriticalScaling, HasTheMaximumLikelihood) {
  EXPECT_NEAR((AbxObserver{0.5, 3}(1)), 0.8284420002, 1e-9);
  const ScalingFit fit = fit_critical_scaling(
      of_hundred({{0.3, 51}, {0.4, 47}, {0.5, 55}, {0.65, 70}, {0.85, 81}, {1.1, 88}}), {100});
  EXPECT_NEAR(fit.observer.critical_scaling, 0.4498889, 1e-5);
  EXPECT_NEAR(fit.observer.gain, 3.0416249, 1e-4);
}

TEST(CriticalScaling, RecoversASimulatedObserversAndNoneFromGuesses) {
  const std::vector scalings = {0.3, 0.4, 0.5, 0.65, 0.85, 1.1};
  const ScalingFit fit =
      fit_critical_scaling(simulate_levels(AbxObserver{0.48, 4}, scalings, 1000, 0), {200});
  const auto [low, high] = fit.interval.value_or(Interval());
  EXPECT_NEAR(fit.observer.critical_scaling, 0.48, 0.03);
  EXPECT_TRUE(low > 0.42 && low < 0.48 && high > 0.48 && high < 0.54) << low << " " << high;
  EXPECT_FALSE(fit_critical_scaling(simulate_levels(AbxObserver{2, 4}, scalings, 100, 0)).interval);
}

}  // namespace
}  // namespace peri
