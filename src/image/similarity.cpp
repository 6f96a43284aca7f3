#include "peri/image/similarity.hpp"

#include <cmath>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "image/mat.hpp"
#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"
#include "peri/image/color.hpp"

namespace peri {
namespace {

constexpr int kWindow = 11;

void check_sides(const Image& image, int least, const char* metric) {
  if (std::min(image.width(), image.height()) < least)
    throw Error(std::format("{} needs {} pixels a side, and this is {}x{}", metric, least,
                            image.width(), image.height()));
}

cv::Mat luma_of(const cv::Mat& pixels) {
  cv::Mat grey = pixels;
  if (pixels.channels() == 3) cv::cvtColor(pixels, grey, cv::COLOR_RGB2GRAY);
  return grey;
}

/// The means of SSIM, and of its contrast and structure term alone. It works on the sum and the
/// difference of the images, which takes four filters, not five, and is exact for equal images.
std::pair<double, double> similarity_terms(const cv::Mat& a, const cv::Mat& b) {
  constexpr float kC1 = 0.01f * 0.01f, kC2 = 0.03f * 0.03f;
  constexpr int kBand = 32, kRadius = kWindow / 2;
  const cv::Mat taps = cv::getGaussianKernel(kWindow, 1.5, CV_32F);
  const int rows = a.rows - 2 * kRadius, columns = a.cols - 2 * kRadius;
  std::vector<double> whole(rows), structure(rows);
  parallel_bands(rows, kBand, [&](int first, int last) {
    const cv::Range band(first, last + 2 * kRadius);
    const auto local_mean = [&](const cv::Mat& values) {
      cv::Mat mean;
      cv::sepFilter2D(values(cv::Rect(kRadius, kRadius, columns, last - first)), mean, -1, taps,
                      taps);
      return mean;
    };
    // Less its mean, so that a variance is not the small difference of large numbers.
    const cv::Mat u = luma_of(a.rowRange(band)), v = luma_of(b.rowRange(band));
    const auto level = static_cast<float>(cv::mean(u.row(0))[0] + cv::mean(v.row(0))[0]);
    const cv::Mat sum = u + v - level, difference = u - v;
    const cv::Mat moments[] = {local_mean(sum), local_mean(difference), local_mean(sum.mul(sum)),
                               local_mean(difference.mul(difference))};
    for (int y = 0; y < last - first; ++y) {
      const auto *s = moments[0].ptr<float>(y), *d = moments[1].ptr<float>(y);
      const auto *ss = moments[2].ptr<float>(y), *dd = moments[3].ptr<float>(y);
      float both_lost = 0, structure_lost = 0;
#pragma omp simd reduction(+ : both_lost, structure_lost)
      for (int x = 0; x < columns; ++x) {
        const float apart = d[x] * d[x], spread = dd[x] - apart;
        const float light = 2 * apart / ((s[x] + level) * (s[x] + level) + apart + 2 * kC1);
        const float shape = 2 * spread / (ss[x] - s[x] * s[x] + spread + 2 * kC2);
        both_lost += light + shape - light * shape;
        structure_lost += shape;
      }
      whole[first + y] = both_lost, structure[first + y] = structure_lost;
    }
  });
  const auto mean = [&](const std::vector<double>& lost) {
    return 1 - std::accumulate(lost.begin(), lost.end(), 0.0) / rows / columns;
  };
  return {mean(whole), mean(structure)};
}

/// Averages 2x2 squares. An odd side gains a line of zeros at its start, as in pytorch-msssim.
cv::Mat half_size(const cv::Mat& image) {
  cv::Mat even = image, half;
  if (image.rows % 2 + image.cols % 2 > 0)
    cv::copyMakeBorder(image, even, image.rows % 2, 0, image.cols % 2, 0, cv::BORDER_CONSTANT);
  cv::resize(even, half, even.size() / 2, 0, 0, cv::INTER_AREA);
  return half;
}

}  // namespace

double mean_squared_error(const Image& a, const Image& b) {
  return cv::norm(as_mat(a), as_mat(b), cv::NORM_L2SQR) / static_cast<double>(a.values().size());
}

double ssim(const Image& a, const Image& b) {
  check_sides(a, kWindow, "SSIM");
  return similarity_terms(as_mat(a), as_mat(b)).first;
}

double ms_ssim(const Image& a, const Image& b) {
  check_sides(a, 16 * (kWindow - 1) + 1, "MS-SSIM");
  const Image first = luma(a), second = luma(b);
  cv::Mat x = as_mat(first), y = as_mat(second);
  double product = 1;
  for (const double exponent : {0.0448, 0.2856, 0.3001, 0.2363}) {
    product *= std::pow(std::max(0.0, similarity_terms(x, y).second), exponent);
    x = half_size(x), y = half_size(y);
  }
  return product * std::pow(std::max(0.0, similarity_terms(x, y).first), 0.1333);
}

}  // namespace peri
