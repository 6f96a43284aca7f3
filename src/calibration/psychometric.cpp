#include "peri/calibration/psychometric.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "calibration/least_squares.hpp"
#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"

namespace peri {
namespace {

using Parameters = std::vector<double>;

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double normal_quantile(double p) {
  double low = -10;
  double high = 10;
  while (high - low > 1e-13) (normal_cdf((low + high) / 2) < p ? low : high) = (low + high) / 2;
  return low;
}

/// Its square is the count's deviance, so least squares on it is maximum likelihood. Also gives its
/// derivative by the rate.
std::pair<double, double> deviance_residual(Count count, double rate) {
  rate = std::clamp(rate, 1e-12, 1 - 1e-12);
  const auto trials = static_cast<double>(count.trials);
  const double seen = count.rate();
  const double variance = rate * (1 - rate);
  if (std::abs(rate - seen) < 1e-5 * variance) {  // The limit; below, the logarithms would cancel.
    const double slope = std::sqrt(trials / variance);
    return {slope * (rate - seen), slope};
  }
  const auto term = [](double p, double q) { return p > 0 ? p * std::log1p((p - q) / q) : 0; };
  const double size = std::sqrt(2 * trials * (term(seen, rate) + term(1 - seen, 1 - rate)));
  return {std::copysign(size, rate - seen), trials * std::abs(rate - seen) / (variance * size)};
}

/// A family of curves of rate against level, whose parameters are of the order of 1.
struct RateModel {
  std::function<double(std::span<const double> x, double level)> rate;
  Parameters low;
  Parameters high;

  /// By maximum likelihood. The cost is the deviance.
  Solution fit(const LevelCounts& counts, const std::vector<Parameters>& starts) const {
    const auto evaluate = [&](std::span<const double> x, std::span<double> residuals,
                              std::span<double> jacobian) {
      constexpr double kNudge = 1e-7;
      Parameters nudged(x.begin(), x.end());
      for (std::size_t i = 0; const auto& [level, count] : counts) {
        const double here = rate(x, level);
        const auto [residual, slope] = deviance_residual(count, here);
        residuals[i] = residual;
        for (std::size_t j = 0; j < x.size(); ++j) {
          nudged[j] += kNudge;
          jacobian[j * counts.size() + i] = slope * (rate(nudged, level) - here) / kNudge;
          nudged[j] = x[j];
        }
        ++i;
      }
    };
    return solve_bounded({counts.size(), evaluate, low, high}, starts);
  }

  /// The percentile interval of `statistic`, over fits to counts drawn from the curve `truth`.
  Interval bootstrap(const LevelCounts& counts, const Parameters& truth,
                     const std::vector<Parameters>& starts, const BootstrapOptions& options,
                     const std::function<double(const Parameters&)>& statistic) const {
    std::vector<double> values(options.samples);
    parallel_for(options.samples, [&](std::int64_t i) {
      Rng rng = Rng(options.seed).fork(i);
      LevelCounts drawn = counts;
      for (auto& [level, count] : drawn) count = draw_count(count.trials, rate(truth, level), rng);
      values[i] = statistic(fit(drawn, starts).x);
    });
    std::ranges::sort(values);
    const auto tail = static_cast<std::size_t>(0.025 * (options.samples - 1));
    return {values[tail], values[values.size() - 1 - tail]};
  }
};

void check_levels(const LevelCounts& counts, bool positive) {
  if (counts.size() < 2)
    throw Error(std::format("a curve needs at least two levels (got {})", counts.size()));
  if (positive && !(counts.begin()->first > 0))
    throw Error(std::format("every level must be above 0 (got {})", counts.begin()->first));
  for (const auto& [level, count] : counts)
    if (!std::isfinite(level) || count.trials < 1 || count.hits < 0 || count.hits > count.trials)
      throw Error(
          std::format("level {} has {} hits in {} trials", level, count.hits, count.trials));
}

/// Up to `limit` pairs of tested levels, which together span them all.
std::vector<std::pair<double, double>> level_gaps(const LevelCounts& counts, std::size_t limit) {
  const std::size_t gaps = std::min(limit, counts.size() - 1);
  const auto level = [&](std::size_t i) {
    return std::next(counts.begin(), i * (counts.size() - 1) / gaps)->first;
  };
  std::vector<std::pair<double, double>> pairs(gaps);
  for (std::size_t i = 0; i < gaps; ++i) pairs[i] = {level(i), level(i + 1)};
  return pairs;
}

}  // namespace

void BootstrapOptions::validate() const { check_range("bootstrap", samples, 40, 100'000); }

void ThresholdOptions::validate() const {
  check_range("chance", chance, 0, 0.9);
  check_range("max_lapse", max_lapse, 0, 0.4);
  if (const double rate = resolved_criterion(); !(rate > chance && rate < 1 - max_lapse))
    throw OptionError("criterion",
                      std::format("must lie between chance, {}, and the lowest ceiling, {:g}",
                                  chance, 1 - max_lapse),
                      rate);
  bootstrap.validate();
}

double Psychometric::operator()(double level) const {
  const double z = offset + slope * (log_levels ? std::log(level) : level);
  return chance + (1 - chance - lapse) * normal_cdf(z);
}

double Psychometric::level_at(double rate) const {
  if (slope == 0) return HUGE_VAL;
  const double place = (normal_quantile((rate - chance) / (1 - chance - lapse)) - offset) / slope;
  return log_levels ? std::exp(place) : place;
}

ThresholdFit fit_threshold(const LevelCounts& counts, const ThresholdOptions& options) {
  options.validate();
  check_levels(counts, options.log_levels);
  const double first = counts.begin()->first;
  const double last = counts.rbegin()->first;
  // The parameters are the lapse, and the Gaussian's argument at the first and the last level.
  const auto place = [&](double level) { return options.log_levels ? std::log(level) : level; };
  const double origin = place(first);
  const double span = place(last) - origin;
  const auto curve = [&](std::span<const double> x) {
    const double slope = (x[2] - x[1]) / span;
    return Psychometric{options.chance, x[0], x[1] - slope * origin, slope, options.log_levels};
  };
  const RateModel model{[&](std::span<const double> x, double level) { return curve(x)(level); },
                        {0, -HUGE_VAL, -HUGE_VAL},
                        {options.max_lapse, HUGE_VAL, HUGE_VAL}};

  std::vector<Parameters> starts;
  for (const auto& [low, high] : level_gaps(counts, 8)) {
    const double middle = (place(low) + place(high)) / 2 - origin;
    for (const double slope : {1 / (place(high) - place(low)), 2 / span})
      for (const double sign : {1, -1})
        starts.push_back(
            {options.max_lapse / 2, -sign * slope * middle, sign * slope * (span - middle)});
  }
  const Solution best = model.fit(counts, starts);
  const auto threshold = [&](const Parameters& x) {
    return curve(x).level_at(options.resolved_criterion());
  };
  ThresholdFit fit{curve(best.x), best.cost};
  if (const double level = threshold(best.x); level >= first && level <= last) {
    fit.threshold = level;
    fit.interval = model.bootstrap(counts, best.x, {best.x}, options.bootstrap, threshold);
  }
  return fit;
}

double AbxObserver::operator()(double scaling) const {
  const double ratio = critical_scaling / scaling;
  const double d = gain * std::max(0.0, 1 - ratio * ratio);
  const double first = normal_cdf(d / std::numbers::sqrt2);
  const double second = normal_cdf(d / 2);
  return first * second + (1 - first) * (1 - second);
}

ScalingFit fit_critical_scaling(const LevelCounts& counts, const BootstrapOptions& options) {
  options.validate();
  check_levels(counts, /*positive=*/true);
  constexpr double kLargestGain = 20;     // The rate is then 1 to many digits.
  constexpr double kSignificant = 5.991;  // Chi-squared with two degrees of freedom.
  const RateModel model{
      [](std::span<const double> x, double scaling) { return AbxObserver{x[0], x[1]}(scaling); },
      {0, 0},
      {counts.rbegin()->first, kLargestGain}};
  // The likelihood may have a maximum between any two tested scalings.
  std::vector<Parameters> starts = {{counts.begin()->first / 2, 3}};
  for (const auto& [low, high] : level_gaps(counts, 12)) starts.push_back({(low + high) / 2, 3});

  const Solution best = model.fit(counts, starts);
  ScalingFit fit{{best.x[0], best.x[1]}, best.cost};
  double guessing = 0;
  for (const auto& [scaling, count] : counts)
    guessing += std::pow(deviance_residual(count, 0.5).first, 2);
  if (guessing - best.cost > kSignificant)
    fit.interval =
        model.bootstrap(counts, best.x, starts, options, [](const Parameters& x) { return x[0]; });
  return fit;
}

}  // namespace peri
