#include "peri/calibration/logistic.hpp"

#include <algorithm>
#include <cmath>

namespace peri {

double Logistic::operator()(double t) const {
  constexpr double kLargest = 600;  // Of an exponent, so that products stay finite.
  const double power = b == 0 ? 0 : -b * t;
  // Some published curves have c < 0, and so a pole. They keep their limit beyond it.
  const double log_base =
      power > kLargest && q > 0
          ? std::log(q) + power
          : std::log1p(std::max(-1.0, c - 1 + q * std::exp(std::min(power, kLargest))));
  return a + (k - a) * std::exp(std::min(-log_base / v, kLargest));
}

}  // namespace peri
