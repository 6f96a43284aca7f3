#include "peri/calibration/metric_fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "calibration/logistic_fit.hpp"
#include "peri/core/error.hpp"

namespace peri {
namespace {

constexpr std::size_t kFewestPairs = 6;  // A curve of one distance has five parameters.
constexpr double kLowestFloor = -2;      // The published curves' a goes as low.

bool is_similarity(const std::string& metric) {
  return metric == "ssim" || metric == "ms-ssim" || metric == "psnr";
}

/// Ties share their mean rank.
std::vector<double> ranks_of(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  for (const double value : values) {
    const auto [first, last] = std::ranges::equal_range(sorted, value);
    ranks.push_back(static_cast<double>((first - sorted.begin()) + (last - sorted.begin())) / 2);
  }
  return ranks;
}

double correlation(const std::vector<double>& xs, const std::vector<double>& ys) {
  const auto constant = [](const std::vector<double>& values) {
    return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
  };
  if (constant(xs) || constant(ys)) return NAN;
  const auto covariance = [](const std::vector<double>& us, const std::vector<double>& vs) {
    const double mean_u = std::reduce(us.begin(), us.end()) / static_cast<double>(us.size());
    const double mean_v = std::reduce(vs.begin(), vs.end()) / static_cast<double>(vs.size());
    double sum = 0;
    for (std::size_t i = 0; i < us.size(); ++i) sum += (us[i] - mean_u) * (vs[i] - mean_v);
    return sum;
  };
  return covariance(xs, ys) / std::sqrt(covariance(xs, xs) * covariance(ys, ys));
}

/// Known for Perifovea's own metrics. For a user's, the observations decide.
bool falls_as_images_differ(const std::string& metric,
                            const std::vector<Observation>& observations) {
  if (is_similarity(metric)) return true;
  if (metric == "l2" || metric == "lpips" || metric == "vgg" || metric == "pooled") return false;
  std::vector<double> distances;
  std::vector<double> rates;
  for (const Observation& observation : observations) {
    distances.push_back(observation.distances.at(0));
    rates.push_back(observation.count.rate());
  }
  return correlation(distances, rates) < 0;
}

/// One distance of every observation, with mean 0 and deviation 1, rising as the images differ.
struct Standardized {
  Standardized(const std::vector<Observation>& observations, std::size_t index, bool similarity) {
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (const Observation& observation : observations) {
      const double value = values.emplace_back(observation.distances.at(index));
      if (std::isinf(value)) continue;
      least = std::min(least, value);
      most = std::max(most, value);
    }
    if (least < most) {
      // The infinite PSNR of equal images counts as the highest finite one.
      for (double& value : values) value = std::clamp(value, least, most);
      const auto count = static_cast<double>(values.size());
      mean = std::reduce(values.begin(), values.end()) / count;
      double variance = 0;
      for (const double value : values) variance += (value - mean) * (value - mean) / count;
      factor = (similarity ? -1 : 1) / std::sqrt(variance);
    }
    for (double& value : values) value = factor == 0 ? 0 : (value - mean) * factor;
  }

  std::vector<double> values;
  double mean = 0;
  double factor = 0;  ///< 0 for a distance that never varies.
};

/// tests/bench/peers/least_squares.py draws the same ones.
std::vector<std::vector<double>> draw_starts(double mean_rate, std::size_t anchors,
                                             std::size_t distances,
                                             const MetricFitOptions& options) {
  Rng rng(options.seed);
  std::vector<std::vector<double>> starts(options.starts);
  for (auto& x : starts) {
    x = {rng.uniform(0, mean_rate), rng.uniform(mean_rate, 1), rng.uniform(0.1, 2)};
    for (std::size_t anchor = 0; anchor < anchors; ++anchor) {
      x.push_back(rng.uniform(-1, 1));
      for (std::size_t i = 0; i < distances; ++i)
        x.push_back(rng.uniform(0, 3.0 / static_cast<double>(distances)));
    }
  }
  return starts;
}

/// Adds to `result` one curve, with a bias and weights at each of one or two `anchors_deg`.
void fit_curve(const std::vector<Observation>& observations, const std::vector<double>& anchors_deg,
               const MetricFitOptions& options, MetricFit& result) {
  if (observations.size() < kFewestPairs)
    throw Error(std::format("a fit at {} degrees needs {} pairs of images, and has {}",
                            anchors_deg[0], kFewestPairs, observations.size()));
  Calibration& calibration = result.calibration;
  const bool similarity = falls_as_images_differ(calibration.metric, observations);
  std::vector<Standardized> distances;
  for (std::size_t i = 0; i < std::max<std::size_t>(1, calibration.layers.size()); ++i)
    distances.emplace_back(observations, i, similarity);

  Count all;
  for (const Observation& observation : observations) all += observation.count;
  LogisticProblem problem;
  for (const Observation& observation : observations) {
    problem.targets.push_back(observation.count.rate());
    problem.scales.push_back(
        std::sqrt(Count{observation.count.trials * std::ssize(observations), all.trials}.rate()));
  }
  // With the mean rate between a and k, the curve can only rise.
  std::vector<double> low = {kLowestFloor, all.rate(), 0.01};
  std::vector<double> high = {all.rate(), 1, 10};
  for (const double anchor : anchors_deg) {
    const double span = anchors_deg.back() - anchors_deg.front();
    std::vector<double> shares;
    shares.reserve(observations.size());
    for (const Observation& observation : observations)
      shares.push_back(span > 0 ? 1 - std::abs(observation.eccentricity_deg - anchor) / span : 1);
    problem.terms.push_back(shares);
    low.push_back(-HUGE_VAL);
    for (const Standardized& distance : distances) {
      std::ranges::transform(shares, distance.values,
                             std::back_inserter(problem.terms.emplace_back()), std::multiplies());
      low.push_back(0);
    }
  }
  high.resize(low.size(), HUGE_VAL);

  const Solution best =
      solve_bounded(problem.bounded(low, high),
                    draw_starts(all.rate(), anchors_deg.size(), distances.size(), options));
  result.residual += best.cost;
  auto coefficient = best.x.begin() + LogisticProblem::kCurveParameters;
  for (const double anchor : anchors_deg) {
    Calibration::Fit fit{anchor, {}, *coefficient++, {}};
    (options.joint ? calibration.shared_curve : fit.curve) = LogisticProblem::curve(best.x);
    for (const Standardized& distance : distances)
      fit.bias -= fit.weights.emplace_back(*coefficient++ * distance.factor) * distance.mean;
    calibration.fits.push_back(fit);
  }
}

}  // namespace

void MetricFitOptions::validate() const { check_range("starts", starts, 1, 10'000); }

MetricFit fit_metric(const Calibration& blank, const std::vector<Observation>& observations,
                     const MetricFitOptions& options) {
  options.validate();
  if (observations.empty()) throw Error("there are no pairs of images to fit");
  std::map<double, std::vector<Observation>> groups;
  for (const Observation& observation : observations)
    groups[observation.eccentricity_deg].push_back(observation);
  MetricFit result{blank};
  result.calibration.fits.clear();
  result.calibration.shared_curve.reset();
  if (options.joint) {
    std::vector anchors = {groups.begin()->first};
    if (groups.size() > 1) anchors.push_back(groups.rbegin()->first);
    fit_curve(observations, anchors, options, result);
  } else {
    for (const auto& [degrees, group] : groups) fit_curve(group, {degrees}, options, result);
  }
  return result;
}

CrossValidation cross_validate(const Calibration& blank,
                               const std::vector<Observation>& observations,
                               const MetricFitOptions& options) {
  std::set<int> folds;
  for (const Observation& observation : observations) folds.insert(observation.fold);
  if (folds.size() < 2) throw Error("cross-validation needs pairs in at least two folds");
  CrossValidation result{std::vector<double>(observations.size())};
  for (const int fold : folds) {
    std::vector<Observation> others = observations;
    std::erase_if(others, [&](const Observation& other) { return other.fold == fold; });
    const MetricFit fit =
        about("with one fold left out", [&] { return fit_metric(blank, others, options); });
    result.residuals.push_back(fit.residual);
    for (std::size_t i = 0; i < observations.size(); ++i)
      if (const Observation& held = observations[i]; held.fold == fold)
        result.predictions[i] = fit.calibration.probability(held.distances, held.eccentricity_deg);
  }
  return result;
}

double uncalibrated_probability(const std::string& metric, const std::vector<double>& distances) {
  const double mean =
      std::reduce(distances.begin(), distances.end()) / static_cast<double>(distances.size());
  return Logistic()(metric == "psnr" ? -mean : is_similarity(metric) ? 1 - mean : mean);
}

Agreement agreement(const std::vector<double>& predicted, const std::vector<double>& observed) {
  double error = 0;
  for (std::size_t i = 0; i < predicted.size(); ++i)
    error += std::abs(predicted[i] - observed.at(i)) / static_cast<double>(predicted.size());
  return {correlation(predicted, observed), correlation(ranks_of(predicted), ranks_of(observed)),
          error};
}

}  // namespace peri
