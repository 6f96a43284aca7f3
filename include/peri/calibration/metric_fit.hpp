#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "peri/calibration/binomial.hpp"
#include "peri/calibration/calibration.hpp"

namespace peri {

/// How often one pair of images was told apart at one eccentricity.
struct Observation {
  std::vector<double> distances;  ///< One, or one for each layer.
  double eccentricity_deg = 0;
  Count count;
  int fold = 0;
};

struct MetricFitOptions {
  /// One curve for all eccentricities, with a bias and weights at the lowest and at the highest.
  /// Otherwise each eccentricity is fitted apart.
  bool joint = false;
  int starts = 16;
  std::uint64_t seed = 0;  ///< Decides the starts.
  void validate() const;
};

struct MetricFit {
  Calibration calibration;
  double residual = 0;  ///< Equation 5, with each pair weighted by its trials over their mean.
};

/// Fits equation 4 of Surace et al., and non-negative weights. The predicted rate never falls as
/// the images grow apart. `blank` names the metric, its layers and the viewing conditions.
MetricFit fit_metric(const Calibration& blank, const std::vector<Observation>& observations,
                     const MetricFitOptions& options = {});

struct CrossValidation {
  std::vector<double> predictions;  ///< For each observation, by the fit that left its fold out.
  std::vector<double> residuals;    ///< Of those fits, by rising fold.
};

CrossValidation cross_validate(const Calibration& blank,
                               const std::vector<Observation>& observations,
                               const MetricFitOptions& options = {});

/// The paper's baseline: the standard sigmoid of the distance, or of the layers' mean. Of SSIM and
/// MS-SSIM it takes 1 minus the score, and of PSNR its negative.
double uncalibrated_probability(const std::string& metric, const std::vector<double>& distances);

/// A correlation is NaN if either side is constant.
struct Agreement {
  double pearson = 0;
  double spearman = 0;
  double mean_absolute_error = 0;
};

Agreement agreement(const std::vector<double>& predicted, const std::vector<double>& observed);

}  // namespace peri
