// Eigen's Levenberg-Marquardt solver takes no bounds, and most layer weights end exactly on theirs.
// So it moves only the parameters that no bound holds back, and starts again when those change.
#include "calibration/least_squares.hpp"

#define EIGEN_DONT_PARALLELIZE  // The starts run in parallel instead.
#include <algorithm>
#include <cmath>
#include <unsupported/Eigen/LevenbergMarquardt>

#include "peri/core/parallel.hpp"

namespace peri {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A point within the bounds, with its residuals and their derivatives.
struct Linearized {
  Linearized(const BoundedProblem& bounded, const std::vector<double>& start)
      : problem(bounded),
        low(VectorXd::Map(problem.low.data(), std::ssize(start))),
        high(VectorXd::Map(problem.high.data(), std::ssize(start))),
        residuals(problem.residual_count),
        jacobian(problem.residual_count, start.size()) {
    move_to(VectorXd::Map(start.data(), std::ssize(start)));
  }

  /// Or to the nearest point within the bounds.
  void move_to(const VectorXd& wanted) {
    const VectorXd nearest = wanted.cwiseMax(low).cwiseMin(high);
    if (x.size() > 0 && x == nearest) return;
    x = nearest;
    problem.evaluate({x.data(), problem.low.size()}, {residuals.data(), problem.residual_count},
                     {jacobian.data(), problem.residual_count * problem.low.size()});
  }

  /// The parameters that can move downhill.
  std::vector<int> free() const {
    const VectorXd slope = jacobian.transpose() * residuals;
    std::vector<int> indices;
    for (int i = 0; i < slope.size(); ++i)
      if (slope[i] > 0 ? x[i] > low[i] : slope[i] < 0 && x[i] < high[i]) indices.push_back(i);
    return indices;
  }

  double cost() const { return residuals.allFinite() ? residuals.squaredNorm() : HUGE_VAL; }

  const BoundedProblem& problem;
  VectorXd low;
  VectorXd high;
  VectorXd x;
  VectorXd residuals;
  MatrixXd jacobian;
};

/// The problem in the free parameters alone. Rows of zeros make up for too few residuals.
struct FreeProblem : Eigen::DenseFunctor<double> {
  FreeProblem(Linearized& start, const std::vector<int>& indices)
      : DenseFunctor(std::ssize(indices), std::max(std::ssize(indices), start.residuals.size())),
        point(start),
        free(indices) {}

  void move_to(const VectorXd& part) {
    VectorXd whole = point.x;
    whole(free) = part;
    point.move_to(whole);
  }
  int operator()(const VectorXd& part, VectorXd& residuals) {
    move_to(part);
    residuals.setZero().head(point.residuals.size()) = point.residuals;
    return 0;
  }
  int df(const VectorXd& part, MatrixXd& jacobian) {
    move_to(part);
    jacobian.setZero().topRows(point.residuals.size()) =
        point.jacobian(Eigen::placeholders::all, free);
    return 0;
  }

  Linearized& point;
  const std::vector<int>& free;
};

/// Stops when a fresh start gains less than `tolerance` of the cost.
Solution descend(const BoundedProblem& problem, const std::vector<double>& start, double tolerance,
                 int steps) {
  Linearized point(problem, start);
  for (auto free = point.free(); steps > 0 && !free.empty(); free = point.free()) {
    const double before = point.cost();
    FreeProblem part(point, free);
    Eigen::LevenbergMarquardt solver(part);
    solver.setFtol(tolerance);
    solver.setXtol(0);
    solver.setFactor(1);  // A first step is at most as long as the parameters are.
    VectorXd x = point.x(free);
    solver.minimizeInit(x);
    bool running = true;
    do {
      running = solver.minimizeOneStep(x) == Eigen::LevenbergMarquardtSpace::Running;
      part.move_to(x);
      x = point.x(free);
    } while (--steps > 0 && running && point.free() == free);
    if (!running && !(before - point.cost() > tolerance * before)) break;
  }
  return {{point.x.begin(), point.x.end()}, point.cost()};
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
