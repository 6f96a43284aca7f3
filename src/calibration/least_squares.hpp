#pragma once
#include <functional>
#include <span>
#include <vector>

namespace peri {

/// Minimise the sum of squared residuals, with low <= x <= high.
struct BoundedProblem {
  std::size_t residual_count = 0;
  /// Fills the residuals at `x`, and their derivatives, one parameter after another.
  std::function<void(std::span<const double> x, std::span<double> residuals,
                     std::span<double> jacobian)>
      evaluate;
  std::vector<double> low;  ///< May be infinite. Equal bounds fix a parameter.
  std::vector<double> high;
};

struct Solution {
  std::vector<double> x;
  double cost = 0;  ///< The sum of squares.
};

/// The best of the local minima that the `starts` lead to, to full precision.
Solution solve_bounded(const BoundedProblem& problem,
                       const std::vector<std::vector<double>>& starts);

}  // namespace peri
