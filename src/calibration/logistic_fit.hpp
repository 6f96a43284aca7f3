#pragma once
#include <span>
#include <vector>

#include "calibration/least_squares.hpp"
#include "peri/calibration/logistic.hpp"

namespace peri {

/// Equation 4 without its redundant parameters: c = 1, b = 1 and q = v, of a t that is linear in
/// some terms. A solution's parameters are a, k and v, and then one coefficient for each term.
struct LogisticProblem {
  static constexpr std::size_t kCurveParameters = 3;

  std::vector<std::vector<double>> terms;  ///< Each has one value for every target.
  std::vector<double> targets;
  std::vector<double> scales;  ///< Of each target's residual.

  /// It refers to this object. The bounds of v must be above 0.
  BoundedProblem bounded(std::vector<double> low, std::vector<double> high) const;
  static Logistic curve(std::span<const double> x) { return {x[0], x[1], 1, x[2], 1, x[2]}; }
};

}  // namespace peri
