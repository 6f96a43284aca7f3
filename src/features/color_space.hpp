#pragma once
#include <ATen/core/Tensor.h>

#include "peri/image/image.hpp"

namespace peri {

/// The channels in which an image is pooled: BT.601 luma, and for colour the two principal axes of
/// its chroma. Luma is not mixed into those, as a full PCA would, so that grey has no chroma and a
/// grey road cannot pick up a tint. For a grey image it changes nothing.
class ColorSpace {
 public:
  ColorSpace(const Image& image, c10::Device device);
  /// The same space again, from its matrix.
  explicit ColorSpace(const at::Tensor& matrix) : forward_(matrix), inverse_(matrix.inverse()) {}
  const at::Tensor& matrix() const { return forward_; }

  /// [channels, height, width] on the device, in the image's own colours.
  at::Tensor pixels_of(const Image& image) const;
  at::Tensor channels_of(const Image& image) const { return to_channels(pixels_of(image)); }

  at::Tensor to_channels(const at::Tensor& pixels) const { return mix(forward_, pixels); }
  at::Tensor to_pixels(const at::Tensor& channels) const { return mix(inverse_, channels); }
  /// The transposes of those two, which carry gradients.
  at::Tensor pixel_gradient(const at::Tensor& on_channels) const {
    return mix(forward_.t(), on_channels);
  }
  at::Tensor channel_gradient(const at::Tensor& on_pixels) const {
    return mix(inverse_.t(), on_pixels);
  }

 private:
  static at::Tensor mix(const at::Tensor& matrix, const at::Tensor& planes);

  at::Tensor forward_, inverse_;
};

}  // namespace peri
