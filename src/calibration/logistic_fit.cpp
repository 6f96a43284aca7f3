#include "calibration/logistic_fit.hpp"

#include <algorithm>
#include <cmath>

namespace peri {

BoundedProblem LogisticProblem::bounded(std::vector<double> low, std::vector<double> high) const {
  const auto evaluate = [this](std::span<const double> x, std::span<double> residuals,
                               std::span<double> jacobian) {
    const std::size_t count = targets.size();
    const double a = x[0];
    const double k = x[1];
    const double v = x[2];
    std::vector<double> t(count);
    for (std::size_t j = 0; j < terms.size(); ++j)
      if (const double coefficient = x[kCurveParameters + j]; coefficient != 0)
        for (std::size_t i = 0; i < count; ++i) t[i] += coefficient * terms[j][i];

    std::vector<double> slopes(count);  // By t.
    for (std::size_t i = 0; i < count; ++i) {
      const double odds = v * std::exp(std::min(-t[i], 600.0));
      const double log_base = std::log(1 + odds);
      const double rise = std::exp(-log_base / v);
      const double share = odds / (1 + odds);
      const double height = scales[i] * (k - a) * rise / v;
      residuals[i] = scales[i] * (a + (k - a) * rise - targets[i]);
      jacobian[i] = scales[i] * (1 - rise);
      jacobian[count + i] = scales[i] * rise;
      jacobian[2 * count + i] = height * (log_base - share) / v;
      slopes[i] = height * share;
    }
    for (std::size_t j = 0; j < terms.size(); ++j)
      std::ranges::transform(slopes, terms[j], &jacobian[(kCurveParameters + j) * count],
                             std::multiplies());
  };
  return {targets.size(), evaluate, std::move(low), std::move(high)};
}

}  // namespace peri
