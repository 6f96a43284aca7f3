#pragma once
#include "peri/calibration/calibration.hpp"
#include "peri/field/field.hpp"
#include "peri/metric/distance.hpp"

namespace peri {

/// The published calibration of a metric on a backbone, if there is one.
std::optional<Calibration> published_calibration(Metric metric, const std::string& backbone);

/// Throws UsageError unless the calibration was fitted on this backbone.
void check_fitted_on(const Calibration& calibration, const Backbone& backbone);

struct ScoreOptions {
  Viewing viewing;
  /// Replaces `viewing`: the pair is taken as it is, with every patch at this eccentricity.
  std::optional<double> eccentricity_deg;
  void validate() const;
};

struct PatchScore {
  Box box;  ///< In the pixels of the pair as given. Patches overlap only at the image's edges.
  double eccentricity_deg = 0;  ///< Of its centre.
  /// Its share in the mean: by the area that it alone covers, and 0 in the fovea.
  double weight = 0;
  double distance = 0;
  double probability = 0;
};

/// The predicted rate at which an observer picks the test image (Surace et al., section 5.2).
struct Detection {
  double probability = 0;        ///< The mean over the peripheral patches.
  double worst_probability = 0;  ///< Of all patches. Those in the fovea count as at its edge.
  std::vector<PatchScore> patches;
};

struct Score {
  Metric metric;
  Distance distance;                   ///< Of the pair as given.
  std::optional<Detection> detection;  ///< Of the pair as seen, if the metric is calibrated.
};

/// Distances, and the detection that calibrations predict from them.
class Scorer {
 public:
  /// Throws UsageError for a calibration of another metric or backbone than the meter's.
  Scorer(Meter meter, std::vector<Calibration> calibrations);

  const Meter& meter() const { return meter_; }
  const std::vector<Calibration>& calibrations() const { return calibrations_; }

  /// One for each of the meter's metrics. Throws UsageError if a calibrated pair is all fovea.
  std::vector<Score> operator()(const Image& reference, const Image& test,
                                const ScoreOptions& options = {}, const Progress& = {}) const;
  /// One for each calibration, without the cost of the whole pair's distance.
  std::vector<Detection> detect(const Image& reference, const Image& test,
                                const ScoreOptions& options = {}, const Progress& = {}) const;

 private:
  Detection detect_one(const Calibration& calibration, const Image& reference, const Image& test,
                       const ScoreOptions& options, const Progress& progress,
                       const Distance* whole) const;

  Meter meter_;
  std::vector<Calibration> calibrations_;
};

}  // namespace peri
