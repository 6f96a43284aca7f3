#include <cmath>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "image/mat.hpp"
#include "peri/core/parallel.hpp"
#include "peri/sampling/interpolate.hpp"

namespace peri {
namespace {

constexpr int kBand = 32;

struct Splat {
  int x;
  int y;
  float sigma;
  Box footprint() const { return Box{x, y, x + 1, y + 1}.grown(static_cast<int>(3 * sigma + 1)); }
};

/// The mean distance between samples, in the smallest square round (x, y) that holds enough.
float local_spacing(const cv::Mat& sums, int x, int y) {
  constexpr int kNeighbours = 32;
  const Box all{0, 0, sums.cols - 1, sums.rows - 1};
  for (int radius = 2;; radius += radius / 2) {
    const Box box = Box{x, y, x + 1, y + 1}.grown(radius).within(all);
    const int count = sums.at<int>(box.bottom, box.right) - sums.at<int>(box.bottom, box.left) -
                      sums.at<int>(box.top, box.right) + sums.at<int>(box.top, box.left);
    if (count >= kNeighbours || box == all)
      return std::sqrt(static_cast<float>(box.size().area()) / static_cast<float>(count));
  }
}

/// For each band of rows, the samples that reach into it.
std::vector<std::vector<Splat>> splats_by_band(const Mask& mask, const Mask& buried) {
  cv::Mat sums;
  cv::integral(as_mat(mask), sums, CV_32S);
  std::vector<std::vector<Splat>> bands(divide_up(mask.height(), kBand));
  for (int y = 0; y < mask.height(); ++y) {
    for (int x = 0; x < mask.width(); ++x) {
      if (!mask(x, y) || buried(x, y)) continue;
      const Splat splat{x, y, local_spacing(sums, x, y) / 2};
      const Box box = splat.footprint().within(Box::of(mask.size()));
      for (int band = box.top / kBand; band * kBand < box.bottom; ++band)
        bands[band].push_back(splat);
    }
  }
  return bands;
}

}  // namespace

Mask fully_sampled(const Mask& mask) { return mask.solid(5); }

Image interpolate_gaussian(const Image& image, const Mask& mask) {
  // Linear interpolation has a tiny weight everywhere, and so fills holes that no Gaussian reaches.
  constexpr float kPrior = 1e-12f;
  Image result = interpolate_linear(image, mask);
  Mask buried(mask.size());  // Too deep in a fully sampled area to reach out of it.
  cv::erode(as_mat(mask), as_mat(buried), cv::Mat::ones(9, 9, CV_8U));
  const auto bands = splats_by_band(mask, buried);
  const int channels = image.channels();

  parallel_bands(image.height(), kBand, [&](int first, int last) {
    const Box band{0, first, image.width(), last};
    cv::Mat_<cv::Vec4f> sums(last - first, image.width(), cv::Vec4f(0, 0, 0, kPrior));
    std::vector<float> bell;
    for (const Splat& splat : bands[first / kBand]) {
      cv::Vec4f value(0, 0, 0, 1);
      std::copy_n(image.pixel(splat.x, splat.y), channels, value.val);
      bell.resize(splat.footprint().right - splat.x);
      for (int d = 0; d < std::ssize(bell); ++d) {
        const float z = static_cast<float>(d) / splat.sigma;
        bell[d] = std::exp(-z * z / 2) / splat.sigma;
      }
      const Box box = splat.footprint().within(band);
      for (int y = box.top; y < box.bottom; ++y) {
        const cv::Vec4f row_value = value * bell[std::abs(y - splat.y)];
        cv::Vec4f* row = sums[y - first];
        for (int x = box.left; x < box.right; ++x)
          row[x] += row_value * bell[std::abs(x - splat.x)];
      }
    }
    float* target = result.row(first);
    for (const cv::Vec4f& sum : sums)
      for (int c = 0; c < channels; ++c, ++target) *target = (sum[c] + kPrior * *target) / sum[3];
  });
  copy_pixels(image, fully_sampled(mask), result);
  return result;
}

}  // namespace peri
