#pragma once
#include <ATen/core/Tensor.h>

#include <functional>

namespace peri {

/// Limited-memory BFGS with a preconditioner and a backtracking line search, on a batch of separate
/// problems along the first axis. Every step lowers a problem's loss, so its current point is
/// always its best, and scaling the loss changes nothing. A GPU is waited for per batch.
class Lbfgs {
 public:
  /// Returns each problem's loss, which is never negative, and sets the gradients.
  using Objective = std::function<at::Tensor(const at::Tensor& points, at::Tensor& gradients)>;
  /// Multiplies by a fixed positive semidefinite guess at the inverse Hessian, of any scale.
  using Preconditioner = std::function<at::Tensor(const at::Tensor& gradients)>;

  /// Evaluates the objective at `starts`. It keeps 2 * `history` tensors of that size.
  Lbfgs(const at::Tensor& starts, Objective objective, Preconditioner preconditioner, int history);

  /// The first step aims at a loss of 0. Where only a share of the loss can go, aim at that.
  void aim_at_share(double share);

  /// Evaluates the objective once, and moves each problem whose loss fell enough. Returns whether
  /// any did.
  bool attempt();
  /// Whether no step lowers any problem's loss.
  bool finished() const;
  /// Attempts until one moves, so that the last evaluation is at its new point, or it has finished.
  bool step();

  const at::Tensor& points() const { return points_; }
  double loss(int problem = 0) const { return problems_[problem].loss; }
  int evaluations() const { return evaluations_; }

 private:
  /// With s a step and y its change of gradient, only s and P y are stored. The two-loop recursion
  /// runs on their inner products, so a step reads the history twice in all.
  struct Problem {
    double loss = 0;
    double steepness = 0;  ///< g P g.
    double length = 1;     ///< Of the next attempt.
    int failures = 0;      ///< Along the present direction.
    bool finished = false;
    std::vector<int> slots;                   ///< In use, the oldest first.
    std::vector<double> with_gradient;        ///< The pairs times g.
    std::vector<std::vector<double>> with_y;  ///< For each slot, the pairs times its y.

    /// Sets the step's share of each stored vector, and returns that of P g.
    double plan(float* mixture) const;
    void backtrack(double trial_loss, double slope);
    int claim_slot();
  };

  std::int64_t vectors_in_use() const;
  at::Tensor planned_steps() const;

  Objective objective_;
  Preconditioner preconditioner_;
  at::Tensor points_, gradients_, smoothed_;  // x, g and P g.
  at::Tensor pairs_;                          // [problem, slot and (s, P y), values]
  std::vector<Problem> problems_;
  int evaluations_ = 1;
};

}  // namespace peri
