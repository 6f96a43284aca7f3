#pragma once
#include <ATen/core/Tensor.h>

#include <functional>

namespace peri {

/// Limited-memory BFGS with a preconditioner and a backtracking line search. Every step lowers the
/// loss, so the current point is always the best one, and scaling the loss changes nothing.
class Lbfgs {
 public:
  /// Returns the loss at a point, which is never negative, and sets its gradient.
  using Objective = std::function<double(const at::Tensor& point, at::Tensor& gradient)>;
  /// Multiplies by a fixed positive semidefinite guess at the inverse Hessian, of any scale.
  using Preconditioner = std::function<at::Tensor(const at::Tensor& gradient)>;

  /// Evaluates the objective at `start`. It keeps 2 * `history` tensors of that size.
  Lbfgs(const at::Tensor& start, Objective objective, Preconditioner preconditioner, int history);

  /// Takes one step, which ends with an evaluation at the new point. Returns false, and stays
  /// where it is, if no step lowers the loss.
  bool step();

  const at::Tensor& point() const { return point_; }
  double loss() const { return loss_; }
  int evaluations() const { return evaluations_; }

 private:
  at::Tensor direction() const;
  bool search(const at::Tensor& direction);
  void remember(const at::Tensor& step, const at::Tensor& gradient);

  Objective objective_;
  Preconditioner preconditioner_;
  at::Tensor point_, gradient_, smoothed_;  // x, g and P g.
  double loss_ = 0;
  int evaluations_ = 1;

  // With s a step and y its change of gradient, only s and P y are stored. The two-loop recursion
  // runs on their inner products, so a step reads the history twice in all.
  at::Tensor pairs_;                         // [slot, (s, P y), values]
  std::vector<int> slots_;                   // In use, the oldest first.
  std::vector<double> with_gradient_;        // pairs_ times g.
  std::vector<std::vector<double>> with_y_;  // For each slot, pairs_ times its y.
};

}  // namespace peri
