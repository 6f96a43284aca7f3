#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "peri/calibration/metric_fit.hpp"
#include "peri/calibration/psychometric.hpp"
#include "peri/calibration/thresholds.hpp"
#include "peri/calibration/trials.hpp"
#include "peri/core/table.hpp"
#include "peri/plot/chart.hpp"

// From tables of trials to results, tables and figures. docs/calibration.md has the columns.

namespace peri {

struct Report {
  std::vector<Json> results;
  std::map<std::string, Table> details;  ///< Further tables, by name.
  Figure figure;
  std::vector<std::string> notes;  ///< For the log: what was read, left out or assumed.

  /// The results' plain values, one row each.
  Table summary() const;
  /// As a versioned JSON file.
  void save(const std::filesystem::path& path, const Json& source) const;
};

/// One result for each eccentricity, and each value of the columns `by`. The figure is like the
/// paper's figure 4.
Report threshold_report(const TrialOptions& trials, const std::vector<std::string>& by,
                        const ThresholdOptions& options);
/// From a report without `by`.
Thresholds thresholds_of(const Report& report);

Report scaling_report(const TrialOptions& trials, const std::vector<std::string>& by,
                      const BootstrapOptions& options);

/// How often `method` was preferred to `rival`.
struct Comparison {
  std::string method;
  std::string rival;
  std::string image_class;  ///< May be empty.
  Count count;
};

/// Each pair of methods, and each method against all others, by class and in all. `pool` lists
/// pairs, as "A vs B", that are also summed into one result, like the last row of Table 2.
Report preference_report(const std::vector<Comparison>& comparisons,
                         const std::vector<std::string>& pool);
Report preference_report(const TrialOptions& trials, const std::vector<std::string>& pool);

enum class RtUnit { kAuto, kSeconds, kMilliseconds };

struct AccuracyOptions {
  RtUnit rt_unit = RtUnit::kAuto;  ///< Milliseconds in a jsPsych log, and otherwise seconds.
  bool omit_timeouts = false;      ///< By default a trial without a response is wrong.
};

/// Accuracy, and the response time of correct trials, by condition, by road user, and by both.
Report accuracy_report(const TrialOptions& trials, const AccuracyOptions& options);

struct MetricStudyOptions {
  /// The table that `peri score` wrote, if the trials' own has no distances.
  std::optional<std::string> distances;
  std::vector<std::string> metric;  ///< Columns, or "vgg". By default all that `score` writes.
  std::optional<int> folds;         ///< 5 by default. A column "fold" takes its place.
  std::optional<double> ppd;        ///< By default the table's, or else the paper's.
  std::optional<int> patch_px;      ///< Likewise.
  double chance = 0.5;
  MetricFitOptions fit;  ///< Its seed decides the folds too.
  void validate() const;
};

/// Its figure is like the paper's figure 9, and its details like Tables 4 and 5.
struct MetricReport : Report {
  std::map<std::string, Calibration> calibrations;  ///< By "METRIC" and "METRIC-DISTORTION".
  std::string best;  ///< The metric of the least cross-validated error on all pairs.
  Figure fits;       ///< Like figure 15.
};

MetricReport metric_report(const TrialOptions& trials, const MetricStudyOptions& options);

}  // namespace peri
