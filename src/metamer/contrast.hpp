#pragma once
#include <ATen/core/Tensor.h>

#include <vector>

#include "features/pooled_model.hpp"
#include "peri/core/rng.hpp"

namespace peri {

/// How much contrast the target has in each band at each place, as far as its pooled statistics
/// tell. It shapes both the start and the optimiser's steps. Images are [channels, height, width].
class Contrast {
 public:
  Contrast(const PooledModel& model, const at::Tensor& target, int channels);

  /// The windows' means, plus noise with the target's contrast.
  at::Tensor shaped_noise(Rng& rng);
  /// White noise with the windows' average mean and variance, as Freeman starts from.
  at::Tensor white_noise(Rng& rng) const;

  /// A guess at the inverse Hessian of the loss. Errors are measured against local variances, so
  /// each band at each place may move in proportion to its variance there.
  at::Tensor precondition(const at::Tensor& gradient);

 private:
  at::Tensor values(int channel, const std::string& name) const;
  at::Tensor variance(int channel, int level, Band band) const;
  at::Tensor blend(const at::Tensor& values, int level, double power) const;
  at::Tensor noise(Rng& rng, Size size) const;

  const PooledModel& model_;
  at::Tensor target_;
  int channels_;
  FilterBank bank_;
  at::Tensor edges_;
  std::vector<at::Tensor>
      deviations_;  // Of the start, for each level: [windows, channels x bands].
  std::vector<at::Tensor> gains_, bands_;
};

}  // namespace peri
