#pragma once
#include <memory>

#include "features/color_space.hpp"
#include "features/mismatch.hpp"
#include "metamer/contrast.hpp"
#include "peri/metamer/mongrel.hpp"
#include "tensor/lbfgs.hpp"

namespace peri {

/// The search for one grey or jointly coloured mongrel. Several may share a model, taking turns.
class Synthesis {
 public:
  Synthesis(PooledModel& model, const Image& original);
  Synthesis(const Synthesis&) = delete;  // The optimiser calls back into this object.
  Synthesis& operator=(const Synthesis&) = delete;

  /// One of these comes before any step.
  void start_from(Start noise, Rng rng);
  void start_from(const Image& image);

  /// Returns false once no step lowers the loss.
  bool step() { return optimizer_->step(); }
  double loss() const { return optimizer_->loss(); }
  Image image() const;

  /// The loss of pixels that may lie outside the range. Sets its gradient.
  double evaluate(const at::Tensor& pixels, at::Tensor& gradient);
  /// Of any image against the original.
  PooledError error(const Image& image);

 private:
  void start_from(const at::Tensor& pixels);

  PooledModel& model_;
  int bit_depth_;
  ColorSpace space_;
  at::Tensor periphery_;  // The share of each pixel that is synthesised.
  at::Tensor fovea_;      // The original times the rest.
  Mismatch mismatch_;
  Contrast contrast_;
  std::unique_ptr<Lbfgs> optimizer_;
};

}  // namespace peri
