#include "peri/image/mask.hpp"

#include <algorithm>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "image/mat.hpp"
#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"

namespace peri {

Mask::Mask(Size size, bool value) : size_(size) {
  check_size(size.width, size.height);
  bytes_.assign(size.area(), value ? 1 : 0);
}

Mask Mask::from_image(const Image& image) {
  Mask mask(image.size());
  const int channels = image.channels();
  parallel_rows(image.height(), [&](int y) {
    for (int x = 0; x < image.width(); ++x) {
      const float* pixel = image.pixel(x, y);
      mask.set(x, y, 2 * std::accumulate(pixel, pixel + channels, 0.0f) > channels);
    }
  });
  return mask;
}

std::int64_t Mask::count() const { return cv::countNonZero(as_mat(*this)); }

Box Mask::bounds(const Box& box) const {
  const Box inside = box.within(Box::of(size_));
  if (inside.empty()) return {};
  const cv::Rect found = cv::boundingRect(as_mat(*this)(as_rect(inside))) + as_rect(inside).tl();
  return {found.x, found.y, found.br().x, found.br().y};
}

Image Mask::to_image() const {
  Image image(size_, 1);
  std::ranges::copy(bytes_, image.values().begin());
  return image;
}

Mask Mask::solid(int side) const {
  Mask result(size_);
  cv::morphologyEx(as_mat(*this), as_mat(result), cv::MORPH_OPEN,
                   cv::getStructuringElement(cv::MORPH_RECT, {side, side}));
  return result;
}

Mask Mask::operator~() const {
  Mask result(size_);
  cv::bitwise_xor(as_mat(*this), 1, as_mat(result));
  return result;
}

Mask Mask::operator&(const Mask& other) const {
  Mask result(size_);
  cv::bitwise_and(as_mat(*this), as_mat(other), as_mat(result));
  return result;
}

void check_same_size(const Image& image, const Mask& mask) {
  if (image.size() != mask.size())
    throw Error(std::format("the image is {}x{} but the mask is {}x{}", image.width(),
                            image.height(), mask.width(), mask.height()));
}

void copy_pixels(const Image& source, const Mask& mask, Image& target) {
  check_same_size(source, mask);
  parallel_bands(mask.height(), 64, [&](int first, int last) {
    as_mat(source)
        .rowRange(first, last)
        .copyTo(as_mat(target).rowRange(first, last), as_mat(mask).rowRange(first, last));
  });
}

Image masked(const Image& image, const Mask& mask) {
  Image result = Image::filled(image.size(), image.channels(), 0, image.bit_depth());
  result.color_tags = image.color_tags;
  copy_pixels(image, mask, result);
  return result;
}

}  // namespace peri
