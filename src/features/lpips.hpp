#pragma once
#include "features/vgg_network.hpp"

namespace peri {

/// Zhang et al.'s (2018) learned perceptual distance, version 0.1.
class Lpips {
 public:
  /// Throws Error for a backbone that LPIPS was not learned on. With fewer than its five `terms`,
  /// the deepest are left out.
  explicit Lpips(Vgg vgg, int terms = 5);

  /// How many layers it needs.
  int depth() const { return static_cast<int>(weights_.size()); }
  bool uses(int layer) const { return layer < depth() && weights_[layer].defined(); }
  /// For each image, the sum over the pixels of one layer's term. If `gradient` is given, it is set
  /// to that sum's gradient by `a`, times `gain`.
  at::Tensor layer_sum(int layer, const at::Tensor& a, const at::Tensor& b,
                       at::Tensor* gradient = nullptr, double gain = 1) const;

  /// One distance for each image, through which gradients flow back to `images`.
  at::Tensor operator()(const at::Tensor& images, const at::Tensor& references) const;

 private:
  Vgg vgg_;
  Tensors weights_;  ///< By layer.
};

}  // namespace peri
