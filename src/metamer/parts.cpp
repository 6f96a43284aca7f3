#include "metamer/parts.hpp"

#include "peri/image/color.hpp"

namespace peri {

Parts::Parts(const Image& original, ColorMode mode)
    : original_(original),
      mode_(is_gray(original) ? ColorMode::kGray : mode),
      keeps_rgb_(original.channels() == 3 && mode != ColorMode::kGray) {}

std::vector<Image> Parts::split(const Image& image) const {
  if (mode_ == ColorMode::kGray || mode_ == ColorMode::kRecolor) return {luma(image)};
  const Image rgb = to_rgb(image);
  if (mode_ == ColorMode::kJoint) return {rgb};
  std::vector<Image> parts(3, Image::filled(rgb.size(), 1, 0, rgb.bit_depth()));
  for (std::size_t i = 0; const float value : rgb.values())
    parts[i % 3].values()[i / 3] = value, ++i;
  return parts;
}

Image Parts::join(const std::vector<Image>& parts) const {
  if (mode_ == ColorMode::kRecolor) return recolor(parts[0], original_);
  if (mode_ != ColorMode::kChannels) return keeps_rgb_ ? to_rgb(parts[0]) : parts[0];
  Image rgb(original_.size(), 3, original_.bit_depth());
  for (std::size_t i = 0; float& value : rgb.values()) value = parts[i % 3].values()[i / 3], ++i;
  return rgb;
}

}  // namespace peri
