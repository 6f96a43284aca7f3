// Levenberg and Marquardt's method, with each step solved under the bounds by Eigen's NNLS. Eigen's
// own LevenbergMarquardt takes no bounds, and most layer weights end exactly on theirs.
#include "calibration/least_squares.hpp"

#define EIGEN_DONT_PARALLELIZE  // The starts run in parallel instead.
#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <unsupported/Eigen/NNLS>

#include "peri/core/parallel.hpp"

namespace peri {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Minimises s'Hs / 2 + g's with low <= s <= high, as Lawson and Hanson's "least distance" problem
/// (Solving Least Squares Problems, chapter 23). A bound that binds is met exactly.
VectorXd bounded_step(const MatrixXd& hessian, const VectorXd& gradient, const VectorXd& low,
                      const VectorXd& high) {
  const Index size = gradient.size();
  MatrixXd root = MatrixXd::Identity(size, size);  // root' root is the Hessian's inverse.
  hessian.llt().matrixL().solveInPlace(root);
  VectorXd step = -(root.transpose() * (root * gradient));

  struct Bound {
    Index index;
    double sign;
    double value;
    double violation;  ///< In the Hessian's metric.
  };
  std::vector<Bound> bounds;
  double worst = 0;
  for (Index i = 0; i < size; ++i) {
    for (const auto& [sign, value] : {std::pair(1.0, low[i]), std::pair(-1.0, high[i])}) {
      if (std::isinf(value)) continue;
      bounds.push_back({i, sign, value, sign * (value - step[i]) / root.col(i).norm()});
      worst = std::max(worst, bounds.back().violation);
    }
  }
  if (!(worst > 0)) return step;

  const Index count = std::ssize(bounds);
  MatrixXd system = MatrixXd::Zero(std::max(size, count) + 1, count);
  for (Index j = 0; j < count; ++j) {
    system.col(j).head(size) = bounds[j].sign * root.col(bounds[j].index).normalized();
    system(size, j) = bounds[j].violation / worst;
    system.col(j).normalize();
  }
  const VectorXd target = VectorXd::Unit(system.rows(), size);
  Eigen::NNLS<MatrixXd> solver(system, /*max_iter=*/5 * count, /*tol=*/1e-13);
  const VectorXd multipliers = solver.solve(target);
  const VectorXd rest = system * multipliers - target;
  step -= root.transpose() * VectorXd(rest.head(size) * (worst / rest[size]));
  for (Index j = 0; j < count; ++j)
    if (multipliers[j] > 0) step[bounds[j].index] = bounds[j].value;
  return step.cwiseMax(low).cwiseMin(high);
}

/// A point with its residuals and their derivatives.
struct Linearized {
  Linearized(const BoundedProblem& problem, std::vector<double> start)
      : x(std::move(start)),
        residuals(problem.residual_count),
        jacobian(problem.residual_count, x.size()) {}

  void evaluate(const BoundedProblem& problem) {
    for (std::size_t i = 0; i < x.size(); ++i)
      x[i] = std::clamp(x[i], problem.low[i], problem.high[i]);
    problem.evaluate(x, {residuals.data(), problem.residual_count},
                     {jacobian.data(), problem.residual_count * x.size()});
    cost = residuals.squaredNorm();
    if (std::isnan(cost)) cost = HUGE_VAL;
  }

  std::vector<double> x;
  VectorXd residuals;
  MatrixXd jacobian;
  double cost = 0;
};

/// The Gauss-Newton model in the parameters that no bound holds back.
struct Quadratic {
  Quadratic(const BoundedProblem& problem, const Linearized& point) {
    const VectorXd slope = point.jacobian.transpose() * point.residuals;
    for (Index i = 0; i < slope.size(); ++i)
      if (slope[i] > 0 ? point.x[i] > problem.low[i] : slope[i] < 0 && point.x[i] < problem.high[i])
        free.push_back(i);
    const Index size = std::ssize(free);
    hessian.resize(size, size);
    gradient = low = high = VectorXd(size);
    for (Index j = 0; j < size; ++j) {
      gradient[j] = slope[free[j]];
      low[j] = problem.low[free[j]] - point.x[free[j]];
      high[j] = problem.high[free[j]] - point.x[free[j]];
      for (Index i = 0; i <= j; ++i)
        hessian(i, j) = hessian(j, i) =
            point.jacobian.col(free[i]).dot(point.jacobian.col(free[j]));
    }
  }

  std::vector<Index> free;
  MatrixXd hessian;
  VectorXd gradient;
  VectorXd low;  ///< Of a step.
  VectorXd high;
};

/// Stops when a step promises less than `tolerance` of the cost.
Solution descend(const BoundedProblem& problem, const std::vector<double>& start, double tolerance,
                 int max_steps) {
  Linearized point(problem, start);
  Linearized trial = point;
  point.evaluate(problem);
  Quadratic model(problem, point);
  VectorXd scale = VectorXd::Zero(std::ssize(start));
  double damping = 1e-2;
  double growth = 2;
  for (int count = 0; count < max_steps && !model.free.empty(); ++count) {
    MatrixXd damped = model.hessian;
    for (Index j = 0; j < damped.cols(); ++j) {
      double& largest = scale[model.free[j]] = std::max(scale[model.free[j]], damped(j, j));
      damped(j, j) += damping * largest;
    }
    const VectorXd step = bounded_step(damped, model.gradient, model.low, model.high);
    const double promised = -step.dot(2 * model.gradient + model.hessian * step);
    trial.x = point.x;
    for (Index j = 0; j < step.size(); ++j) {
      const Index i = model.free[j];
      trial.x[i] = step[j] == model.low[j]    ? problem.low[i]
                   : step[j] == model.high[j] ? problem.high[i]
                                              : point.x[i] + step[j];
    }
    trial.evaluate(problem);
    const double gained = point.cost - trial.cost;
    if (gained > 0) std::swap(point, trial);
    if (std::abs(promised) <= tolerance * point.cost) break;
    if (gained > 0 && promised > 0) {  // Nielsen's rule.
      damping *= std::max(1.0 / 3, 1 - std::pow(2 * gained / promised - 1, 3));
      damping = std::max(damping, 1e-12);
      growth = 2;
    } else if ((damping *= std::exchange(growth, 2 * growth)) > 1e30) {
      break;
    }
    if (gained > 0) model = Quadratic(problem, point);
  }
  return {point.x, point.cost};
}

}  // namespace

Solution solve_bounded(const BoundedProblem& problem,
                       const std::vector<std::vector<double>>& starts) {
  std::vector<Solution> minima(starts.size());
  parallel_for(std::ssize(starts),
               [&](std::int64_t i) { minima[i] = descend(problem, starts[i], 1e-6, 200); });
  return descend(problem, std::ranges::min(minima, {}, &Solution::cost).x, 1e-15, 1000);
}

}  // namespace peri
