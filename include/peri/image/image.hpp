#pragma once
#include <cstdint>
#include <span>
#include <string>

#include "peri/core/buffer.hpp"
#include "peri/core/geometry.hpp"

namespace peri {

inline constexpr std::int64_t kMaxPixels = std::int64_t{1} << 27;  ///< 134 megapixels.
inline constexpr int kMaxSide = 65'500;

/// Throws Error unless an image of this size is within the limits.
void check_size(std::int64_t width, std::int64_t height);

/// What a file says about showing its values. It travels from input to output and never changes a
/// value, so that a viewer shows both alike and kept pixels stay exact.
struct ColorTags {
  std::string icc_profile;
  std::uint32_t png_gamma = 0;  ///< The gAMA chunk: 100,000 times the exponent, or 0 for none.
};

/// Grey or RGB pixels, interleaved row by row: float, sRGB-encoded, 0 to 1.
class Image {
 public:
  Image() = default;
  /// The pixels are left uninitialised.
  Image(Size size, int channels, int bit_depth = 8);
  static Image filled(Size size, int channels, float value, int bit_depth = 8);

  Size size() const { return size_; }
  int width() const { return size_.width; }
  int height() const { return size_.height; }
  int channels() const { return channels_; }    ///< 1 or 3.
  int bit_depth() const { return bit_depth_; }  ///< 8 or 16: of the file it came from or goes to.

  std::span<float> values() { return values_; }
  std::span<const float> values() const { return values_; }
  float* pixel(int x, int y) { return values_.data() + offset(x, y); }
  const float* pixel(int x, int y) const { return values_.data() + offset(x, y); }
  float* row(int y) { return pixel(0, y); }
  const float* row(int y) const { return pixel(0, y); }

  Image crop(const Box& box) const;
  /// The values that a file of this bit depth would hold.
  Image quantized() const;

  ColorTags color_tags;

 private:
  std::int64_t offset(int x, int y) const { return (std::int64_t{y} * width() + x) * channels_; }

  Size size_;
  int channels_ = 0;
  int bit_depth_ = 8;
  Buffer<float> values_;
};

/// `value`, clamped to [0, 1], as the nearest integer from 0 to `white`.
inline int quantize(float value, int white) {
  const float level = std::min(1.0f, std::max(0.0f, value)) * static_cast<float>(white);
  // It is not negative, and lround does not vectorise.
  return static_cast<int>(level + 0.5f);  // NOLINT(bugprone-incorrect-roundings)
}

/// Repeats grey in all three channels.
Image to_rgb(Image image);

/// Averages over areas when shrinking, and is bicubic when enlarging.
Image resize(const Image& image, Size size);

}  // namespace peri
