#pragma once
#include "recon/network.hpp"

namespace peri {

/// The PatchGAN critic of Surace et al. (section 4), on images from -1 to 1.
class Critic {
 public:
  static constexpr int kPatch = 64;
  static std::vector<Layer> layers();

  /// Gradients flow back to `parameters`, which are on the device of `options` already.
  Critic(const Parameters& parameters, const c10::TensorOptions& options);

  /// The part of a batch that the critic sees: as many whole patches as fit, centred.
  static at::Tensor seen_part(const at::Tensor& images);
  /// For each image, the mean score of its patches.
  at::Tensor operator()(const at::Tensor& images) const;

 private:
  Critic(c10::ScalarType type, const LayerSource& layer);

  struct Block {
    Conv first, second, shortcut;
  };
  std::vector<Block> blocks_;
  Conv output_;
  c10::ScalarType type_;
};

/// Gulrajani et al.'s (2017) mean of (|gradient| - 1)^2, where the norm is over a whole sample,
/// taken `share` of the way from each of `a` to `b`. It is differentiable by the critic's weights.
at::Tensor gradient_penalty(const std::function<at::Tensor(const at::Tensor&)>& critic,
                            const at::Tensor& a, const at::Tensor& b, const at::Tensor& share);

}  // namespace peri
