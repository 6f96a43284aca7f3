#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "calibration/pairs.hpp"
#include "calibration/report_parts.hpp"

namespace peri {
namespace {

constexpr std::size_t kMostEccentricities = 12;  // That get results of their own.

/// One metric, fitted to one kind of distortion or to all.
struct MetricCase {
  std::string distortion;
  std::vector<RatedPairs::Pair> pairs;
  std::vector<Observation> observations;
  MetricFit fit;
  CrossValidation validation;

  const Calibration& calibration() const { return fit.calibration; }
  Json keys() const { return {{"metric", calibration().metric}, {"distortion", distortion}}; }

  /// The indices of the observations at an eccentricity, or of all.
  std::vector<std::size_t> at(std::optional<double> eccentricity) const {
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < observations.size(); ++i)
      if (!eccentricity || observations[i].eccentricity_deg == eccentricity) indices.push_back(i);
    return indices;
  }

  Agreement score(const std::vector<std::size_t>& indices, bool calibrated) const {
    std::vector<double> predicted;
    std::vector<double> observed;
    for (const std::size_t i : indices) {
      predicted.push_back(
          calibrated ? validation.predictions[i]
                     : uncalibrated_probability(calibration().metric, observations[i].distances));
      observed.push_back(observations[i].count.rate());
    }
    return agreement(predicted, observed);
  }
};

/// `distortion` is empty for all pairs.
MetricCase fit_case(const RatedPairs& rated, const RatedPairs::Metric& metric,
                    const std::string& distortion, const MetricFitOptions& options) {
  MetricCase one{distortion.empty() ? "all" : distortion};
  for (std::size_t i = 0; i < rated.pairs.size(); ++i) {
    if (!distortion.empty() && rated.pairs[i].distortion != distortion) continue;
    one.pairs.push_back(rated.pairs[i]);
    one.observations.push_back(metric.observations[i]);
  }
  about(std::format("{} on {} pairs", metric.blank.metric, one.distortion), [&] {
    one.fit = fit_metric(metric.blank, one.observations, options);
    one.validation = cross_validate(metric.blank, one.observations, options);
  });
  return one;
}

Json validation_result(const MetricCase& one, std::optional<double> eccentricity) {
  const std::vector<std::size_t> indices = one.at(eccentricity);
  const Agreement calibrated = one.score(indices, true);
  const Agreement plain = one.score(indices, false);
  std::map<int, std::vector<std::size_t>> folds;
  for (const std::size_t i : indices) folds[one.observations[i].fold].push_back(i);
  double fold_mean = 0;
  for (const auto& [fold, members] : folds)
    fold_mean += one.score(members, true).pearson / static_cast<double>(folds.size());

  Json result = one.keys();
  result.update({{"eccentricity", eccentricity ? Json(*eccentricity) : Json("all")},
                 {"pairs", indices.size()},
                 {"pearson", number_or_null(calibrated.pearson)},
                 {"spearman", number_or_null(calibrated.spearman)},
                 {"mae", calibrated.mean_absolute_error},
                 {"fold_pearson", number_or_null(fold_mean)},
                 {"raw_pearson", number_or_null(plain.pearson)},
                 {"raw_spearman", number_or_null(plain.spearman)},
                 {"raw_mae", plain.mean_absolute_error}});
  if (indices.size() == one.observations.size())
    result["residuals"] = {{"all", one.fit.residual}, {"folds", one.validation.residuals}};
  return result;
}

/// The rows of the paper's Tables 4 and 5, and of each pair's predictions.
struct MetricTables {
  void add(const MetricCase& one) {
    const Calibration& calibration = one.calibration();
    for (const Calibration::Fit& fit : calibration.fits) {
      Logistic curve = fit.curve.value_or(calibration.shared_curve.value_or(Logistic()));
      // Without layers the curve is of the distance itself, unless q would then be out of range.
      const double q = curve.q * std::exp(-curve.b * fit.bias);
      const bool direct = calibration.layers.empty() && std::isnormal(q);
      if (direct) {
        curve.q = q;
        curve.b *= fit.weights[0];
      }
      curves.emplace_back(one.keys())
          .update({{"eccentricity", fit.eccentricity_deg},
                   {"a", curve.a},
                   {"k", curve.k},
                   {"c", curve.c},
                   {"q", curve.q},
                   {"b", curve.b},
                   {"v", curve.v}});
      if (!calibration.layers.empty()) {
        add_weights(one, fit);
      } else if (!direct) {
        curves.back().update({{"bias", fit.bias}, {"weight", fit.weights[0]}});
      }
    }
    for (std::size_t i = 0; i < one.pairs.size(); ++i) {
      const Observation& seen = one.observations[i];
      predictions.emplace_back(one.keys())
          .update({{"test", one.pairs[i].test},
                   {"eccentricity", seen.eccentricity_deg},
                   {"fold", one.pairs[i].fold},
                   {"n_total", seen.count.trials},
                   {"rate", seen.count.rate()},
                   {"fitted", calibration.probability(seen.distances, seen.eccentricity_deg)},
                   {"cross_validated", one.validation.predictions[i]}});
    }
  }

  void add_weights(const MetricCase& one, const Calibration::Fit& fit) {
    const std::string column = std::format("{} {:g} deg", one.distortion, fit.eccentricity_deg);
    weights.resize(fit.weights.size() + 1);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      weights[i]["layer"] = i == 0 ? "bias" : one.calibration().layers[i - 1];
      weights[i][column] = i == 0 ? fit.bias : fit.weights[i - 1];
    }
  }

  std::vector<Json> curves;
  std::vector<Json> weights;
  std::vector<Json> predictions;
};

/// A panel of figure 15: the rates against the distance, with the curve. Where there are layers or
/// many eccentricities, against the fitted rate.
Chart fit_chart(const MetricCase& one, std::optional<double> eccentricity) {
  const Calibration& calibration = one.calibration();
  const bool direct = eccentricity && calibration.layers.empty();
  const std::vector<std::size_t> indices = one.at(eccentricity);
  Series dots{.stroke = Stroke::kDots, .color = 0};
  for (const std::size_t i : indices) {
    const Observation& seen = one.observations[i];
    const double x =
        direct ? seen.distances[0] : calibration.probability(seen.distances, seen.eccentricity_deg);
    if (std::isfinite(x)) dots.points.push_back({x, seen.count.rate()});
  }
  Series curve{.color = 3};
  if (!dots.points.empty()) {
    const auto [least, most] = std::ranges::minmax(dots.points, {}, &Point::x);
    const auto rate = [&](double x) {
      return direct ? calibration.probability({&x, 1}, eccentricity.value_or(0)) : x;
    };
    curve.points = trace(rate, least.x, most.x);
  }
  const Agreement score = one.score(indices, true);
  curve.label = std::format("rp {:.2f}, rs {:.2f}, MAE {:.3f}", score.pearson, score.spearman,
                            score.mean_absolute_error);
  return {{dots, curve},
          {.x_label = calibration.metric + (direct ? "" : ": fitted rate"),
           .y_label = "detection rate",
           .size = {480, 380},
           .title = one.distortion + (eccentricity ? std::format(", {:g} deg", *eccentricity) : ""),
           .y_shown = {calibration.chance, 1}}};
}

/// Figure 9, for the cases that hold all pairs.
Chart correlation_chart(const std::vector<MetricCase>& cases,
                        const std::vector<std::optional<double>>& eccentricities) {
  Chart chart{{},
              {.y_label = "Pearson's r", .title = "Pale: uncalibrated. Dark: cross-validated."}};
  chart.options.y_shown = {1};
  for (const auto& degrees : eccentricities)
    chart.options.categories.push_back(degrees ? std::format("{:g} deg", *degrees) : "all");
  for (std::size_t color = 0; color < cases.size(); ++color) {
    for (const bool calibrated : {false, true}) {
      const MetricCase& one = cases[color];
      Series bars{calibrated ? one.calibration().metric : "",
                  {},
                  calibrated ? Stroke::kBars : Stroke::kPaleBars,
                  {},
                  color};
      for (double x = 0; const auto& degrees : eccentricities)
        bars.points.push_back({x++, one.score(one.at(degrees), calibrated).pearson});
      chart.series.push_back(bars);
    }
  }
  return chart;
}

/// The eccentricities that get a result: each, unless they are many, and then all together.
std::vector<std::optional<double>> reported_eccentricities(const RatedPairs& rated, bool joint) {
  std::set<double> distinct;
  for (const Observation& seen : rated.metrics[0].observations)
    distinct.insert(seen.eccentricity_deg);
  if (joint && distinct.size() == 1)
    throw OptionError("joint", "has no effect with one eccentricity");
  if (distinct.size() > kMostEccentricities) {
    if (joint) return {std::nullopt};
    throw OptionError("joint",
                      std::format("is needed for more than {} eccentricities", kMostEccentricities),
                      distinct.size());
  }
  std::vector<std::optional<double>> list(distinct.begin(), distinct.end());
  if (list.size() > 1) list.emplace_back();
  return list;
}

/// Fit to be part of a file's name.
std::string file_word(std::string text) {
  for (char& letter : text)
    if (std::string_view("/\\:*?\"<>|. \t\r\n").find(letter) != std::string_view::npos)
      letter = '_';
  return text;
}

}  // namespace

MetricReport metric_report(const TrialOptions& trials, const MetricStudyOptions& options) {
  options.validate();
  const RatedPairs rated = read_rated_pairs(trials, options);
  const auto eccentricities = reported_eccentricities(rated, options.fit.joint);
  std::set<std::string> distortions;
  for (const auto& pair : rated.pairs) distortions.insert(pair.distortion);
  if (distortions.size() == 1) distortions.clear();
  distortions.insert("");  // All pairs come first.

  MetricReport report;
  report.notes = rated.notes;
  MetricTables tables;
  for (const std::string& distortion : distortions) {
    std::vector<MetricCase> cases;
    try {
      for (const auto& metric : rated.metrics)
        cases.push_back(fit_case(rated, metric, distortion, options.fit));
    } catch (const Error& error) {
      if (distortion.empty()) throw;
      report.notes.push_back(std::format("left out {}", error.what()));  // It has too few pairs.
      continue;
    }
    for (const MetricCase& one : cases) {
      const std::string suffix = distortion.empty() ? "" : "-" + distortion;
      report.calibrations[file_word(one.calibration().metric + suffix)] = one.calibration();
      tables.add(one);
    }
    for (const auto& degrees : eccentricities) {
      if (cases[0].at(degrees).empty()) continue;
      for (const MetricCase& one : cases) {
        report.results.push_back(validation_result(one, degrees));
        if (degrees || eccentricities.size() == 1)
          report.fits.charts.push_back(fit_chart(one, degrees));
      }
    }
    if (!distortion.empty()) continue;
    report.figure = {{correlation_chart(cases, eccentricities)}};
    const auto best = std::ranges::min_element(cases, {}, [](const MetricCase& one) {
      return one.score(one.at({}), true).mean_absolute_error;
    });
    report.best = file_word(best->calibration().metric);
  }
  // As in the paper, a column for each metric. A lone metric's eccentricities stand side by side.
  report.fits.columns = rated.metrics.size() > 1 ? static_cast<int>(rated.metrics.size()) : 3;
  if (rated.metrics.size() > 1)
    report.notes.push_back(report.best + " has the least cross-validated error");
  report.details = {{"curves", table_of(tables.curves)},
                    {"predictions", table_of(tables.predictions)}};
  if (!tables.weights.empty()) report.details["weights"] = table_of(tables.weights);
  return report;
}

}  // namespace peri
