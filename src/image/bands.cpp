#include "peri/image/bands.hpp"

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "image/mat.hpp"
#include "peri/core/error.hpp"

namespace peri {
namespace {

double root_mean_square(const cv::Mat& values) {
  return cv::norm(values) / std::sqrt(static_cast<double>(values.total() * values.channels()));
}

}  // namespace

Image blur(const Image& image, double sigma_px) {
  check_range("blur", sigma_px, 0, 1000);
  Image result = image;
  if (sigma_px > 0) cv::GaussianBlur(as_mat(image), as_mat(result), {}, sigma_px);
  return result;
}

std::vector<Image> laplacian_bands(const Image& image, int count) {
  std::vector<Image> bands;
  for (cv::Mat level = as_mat(image); std::ssize(bands) < count;) {
    cv::Mat low, expanded;
    cv::pyrDown(level, low);
    cv::pyrUp(low, expanded, level.size());
    cv::subtract(level, expanded,
                 as_mat(bands.emplace_back(Size{level.cols, level.rows}, image.channels())));
    level = low;
  }
  return bands;
}

Detail Detail::of(const Image& image) {
  const std::vector<Image> bands = laplacian_bands(image, 2);
  const cv::Vec3f alternate(-0.25f, 0.5f, -0.25f);
  cv::Mat checker;
  cv::sepFilter2D(as_mat(image), checker, -1, alternate, alternate);
  return {root_mean_square(as_mat(bands[0])), root_mean_square(as_mat(bands[1])),
          root_mean_square(checker)};
}

Detail Detail::operator/(const Detail& other) const {
  const auto ratio = [](double a, double b) { return (a + 1e-6) / (b + 1e-6); };
  return {ratio(finest_band, other.finest_band), ratio(second_band, other.second_band),
          ratio(checker, other.checker)};
}

}  // namespace peri
