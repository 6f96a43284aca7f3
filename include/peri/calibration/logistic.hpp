#pragma once

namespace peri {

/// Equation 4 of Surace et al.: y = a + (k - a) / (c + q exp(-b t))^(1/v). One parameter is
/// redundant, so compare curves and not parameters. The default is the standard sigmoid.
struct Logistic {
  double a = 0;
  double k = 1;
  double c = 1;
  double q = 1;
  double b = 1;
  double v = 1;

  /// Not limited to [0, 1], but never NaN for a `t` that is not.
  double operator()(double t) const;
};

}  // namespace peri
