#include "peri/image/image.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "image/mat.hpp"
#include "peri/core/error.hpp"

namespace peri {

void check_size(std::int64_t width, std::int64_t height) {
  if (width < 1 || height < 1) throw Error(std::format("a {}x{} image is empty", width, height));
  if (width > kMaxSide || height > kMaxSide || width * height > kMaxPixels)
    throw Error(std::format("{}x{} is over the limit of {} megapixels and {} pixels a side", width,
                            height, kMaxPixels / 1'000'000, kMaxSide));
}

Image::Image(Size size, int channels, int bit_depth)
    : size_(size), channels_(channels), bit_depth_(bit_depth) {
  check_size(size.width, size.height);
  if (channels != 1 && channels != 3) throw OptionError("channels", "must be 1 or 3", channels);
  if (bit_depth != 8 && bit_depth != 16)
    throw OptionError("bit_depth", "must be 8 or 16", bit_depth);
  values_.resize(size.area() * channels);
}

Image Image::filled(Size size, int channels, float value, int bit_depth) {
  Image image(size, channels, bit_depth);
  std::ranges::fill(image.values_, value);
  return image;
}

Image Image::crop(const Box& box) const {
  Image part(box.size(), channels_, bit_depth_);
  as_mat (*this)(as_rect(box)).copyTo(as_mat(part));
  return part;
}

Image Image::quantized() const {
  const int white = (1 << bit_depth_) - 1;
  Image result = *this;
  for (float& value : result.values_)
    value = static_cast<float>(quantize(value, white)) / static_cast<float>(white);
  return result;
}

Image to_rgb(Image image) {
  if (image.channels() == 3) return image;
  Image rgb(image.size(), 3, image.bit_depth());
  cv::cvtColor(as_mat(image), as_mat(rgb), cv::COLOR_GRAY2RGB);
  return rgb;
}

Image resize(const Image& image, Size size) {
  Image result(size, image.channels(), image.bit_depth());
  cv::resize(as_mat(image), as_mat(result), {size.width, size.height}, 0, 0,
             size.area() <= image.size().area() ? cv::INTER_AREA : cv::INTER_CUBIC);
  for (float& value : result.values()) value = std::clamp(value, 0.0f, 1.0f);
  return result;
}

}  // namespace peri
