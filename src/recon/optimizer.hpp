#pragma once
#include "peri/recon/train.hpp"
#include "recon/network.hpp"

namespace peri {

/// Adam or Muon on named weights, with a moving average of them.
class Optimizer {
 public:
  Optimizer(const OptimizerOptions& options, const Parameters& initial);

  /// The leaves that a loss is to be differentiated by.
  const Parameters& weights() const { return weights_; }
  const Parameters& average() const { return average_; }

  /// For a step counted from 0.
  double learning_rate(int step) const;
  /// Uses and clears the weights' gradients.
  void update(int step);

  /// All that it needs to continue. The tensors are its own: copy into them to restore it.
  Parameters state() const;

 private:
  OptimizerOptions options_;
  Parameters weights_;
  Parameters average_;
  Parameters momentum_;
  Parameters variance_;  ///< Only for the weights that Adam moves.
};

/// The matrix with the same singular vectors, and singular values from about 0.7 to 1.2.
at::Tensor orthogonalized(const at::Tensor& matrix);

}  // namespace peri
