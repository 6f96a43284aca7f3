#include "peri/video/flow.hpp"

#include <opencv2/imgproc.hpp>

#include "image/mat.hpp"
#include "peri/image/color.hpp"

namespace peri {
namespace {

using Shifts = std::array<cv::Mat, 2>;  // Along x and y, in pixels of their own level.

cv::Mat pooled(const cv::Mat& values) {
  cv::Mat mean;
  cv::GaussianBlur(values, mean, {}, 2);
  return mean;
}

cv::Mat resized(const cv::Mat& values, cv::Size size, int method = cv::INTER_LINEAR) {
  cv::Mat result;
  cv::resize(values, result, size, 0, 0, method);
  return result;
}

Shifts enlarged(const Shifts& shifts, cv::Size size) {
  return {resized(shifts[0] * (1.0 * size.width / shifts[0].cols), size),
          resized(shifts[1] * (1.0 * size.height / shifts[1].rows), size)};
}

cv::Mat sources_of(const Shifts& shifts) {
  cv::Mat_<cv::Vec2f> sources(shifts[0].size());
  for (int y = 0; y < sources.rows; ++y)
    for (int x = 0; x < sources.cols; ++x)
      sources(y, x) = {x - shifts[0].at<float>(y, x), y - shifts[1].at<float>(y, x)};
  return sources;
}

cv::Mat moved(const cv::Mat& plane, const cv::Mat& sources, int method = cv::INTER_LINEAR) {
  cv::Mat result;
  cv::remap(plane, result, sources, {}, method, cv::BORDER_REFLECT_101);
  return result;
}

/// 0 up to `low`, rising linearly to 1 at `high`.
cv::Mat ramp(const cv::Mat& values, double low, double high) {
  return cv::min(cv::max((values - low) / (high - low), 0), 1);
}

/// One step of Lucas and Kanade's method, in which only the pixels that `changed` have a say.
void refine(Shifts& shifts, const cv::Mat& before, const cv::Mat& now, const cv::Mat& changed) {
  constexpr double kInertia = 1e-5;  // Where there is no edge, the shift stays as it was.
  const cv::Mat guess = moved(before, sources_of(shifts)), mean = (guess + now) / 2;
  cv::Mat gx, gy;
  cv::Sobel(mean, gx, CV_32F, 1, 0, 3, 1.0 / 8);
  cv::Sobel(mean, gy, CV_32F, 0, 1, 3, 1.0 / 8);
  const cv::Mat along = gx.mul(shifts[0]) + gy.mul(shifts[1]) + guess - now;
  const cv::Mat wx = gx.mul(changed), wy = gy.mul(changed);
  const cv::Mat xx = pooled(wx.mul(gx)) + kInertia, yy = pooled(wy.mul(gy)) + kInertia;
  const cv::Mat xy = pooled(wx.mul(gy)), determinant = xx.mul(yy) - xy.mul(xy);
  const cv::Mat x = pooled(wx.mul(along) + kInertia * shifts[0]);
  const cv::Mat y = pooled(wy.mul(along) + kInertia * shifts[1]);
  shifts = {(yy.mul(x) - xy.mul(y)) / determinant, (xx.mul(y) - xy.mul(x)) / determinant};
}

/// Whether the detail differs in most of the area that has any.
bool unrelated(const cv::Mat& one, const cv::Mat& other) {
  const cv::Mat a = one - pooled(one), b = other - pooled(other);
  const cv::Mat energy = pooled(a.mul(a) + b.mul(b));
  const cv::Mat detailed = energy > std::pow(3.0 / 255, 2), differs = pooled(a.mul(b)) < energy / 4;
  return 2 * cv::countNonZero(detailed & differs) >
         std::max(cv::countNonZero(detailed), one.size().area() / 5);
}

/// Of unit variance.
cv::Mat smooth_noise(cv::Size size, Rng& rng) {
  cv::Mat_<float> white(size);
  for (float& value : white) value = static_cast<float>(rng.normal());
  const cv::Mat noise = pooled(white);
  return noise * (std::sqrt(size.area()) / cv::norm(noise));
}

/// The grid on which motion is found.
cv::Size coarse_size(Size size) {
  constexpr double kMeanSide = 166;
  const double zoom = std::min(1.0, kMeanSide / std::sqrt(size.area()));
  return {std::max(1, cvRound(size.width * zoom)), std::max(1, cvRound(size.height * zoom))};
}

/// On that grid, from 0 for a camera's noise to 1 for a clear change in any channel.
cv::Mat clear_change(const Image& one, const Image& other) {
  cv::Mat difference;
  cv::absdiff(as_mat(one), as_mat(other), difference);
  difference = resized(difference, coarse_size(one.size()), cv::INTER_AREA);
  cv::Mat largest;
  cv::reduce(difference.reshape(1, difference.size().area()), largest, 1, cv::REDUCE_MAX);
  return ramp(largest.reshape(1, difference.rows), 4.0 / 255, 12.0 / 255);
}

}  // namespace

Image surroundings_of_change(const Image& one, const Image& other, bool wide) {
  cv::Mat coarse = ramp(pooled(clear_change(one, other)), 0.06, 0.24);
  if (wide) cv::dilate(coarse, coarse, {}, {-1, -1}, 5);
  Image map(one.size(), 1);
  resized(coarse, as_mat(map).size()).copyTo(as_mat(map));
  return map;
}

Flow::Flow(const Image& before, const Image& now, double ripple, Rng rng) : size_(now.size()) {
  const Image luma_before = luma(before), luma_now = luma(now);
  const cv::Mat full_before = as_mat(luma_before), full_now = as_mat(luma_now);
  const cv::Size finest = coarse_size(size_);
  const auto pyramid = [&](const cv::Mat& plane) {
    std::vector<cv::Mat> levels;
    cv::buildPyramid(resized(plane, finest, cv::INTER_AREA), levels, 3);
    return levels;
  };
  const auto befores = pyramid(full_before), nows = pyramid(full_now);
  const auto changed = pyramid(clear_change(before, now));

  Shifts shifts = {cv::Mat::zeros(1, 1, CV_32F), cv::Mat::zeros(1, 1, CV_32F)};
  for (auto level = std::ssize(nows) - 1; level >= 0; --level) {
    shifts = enlarged(shifts, nows[level].size());
    for (int i = 0; i < 3; ++i) refine(shifts, befores[level], nows[level], changed[level]);
  }

  // A shift counts as far as it explains the change.
  const double floor = std::pow(6.0 / 255, 2);
  const cv::Mat change = nows[0] - befores[0],
                rest = nows[0] - moved(befores[0], sources_of(shifts));
  const cv::Mat all = pooled(change.mul(change));
  const cv::Mat trust =
      ramp((all - pooled(rest.mul(rest).mul(changed[0]))) / (all + floor), 0.1, 0.4);
  for (cv::Mat& shift : shifts) shift = shift.mul(trust);
  cut_ = unrelated(moved(befores[0], sources_of(shifts)), nows[0]);
  cv::Mat length;
  cv::magnitude(shifts[0], shifts[1], length);
  for (cv::Mat& shift : shifts) shift += ripple * length.mul(smooth_noise(finest, rng));
  const cv::Mat sources = sources_of(enlarged(shifts, full_now.size()));
  sources_.assign(sources.ptr<float>(), sources.ptr<float>() + 2 * size_.area());
}

Point Flow::at(int x, int y) const {
  const float* source = &sources_[2 * (std::int64_t{y} * size_.width + x)];
  return {x - source[0], y - source[1]};
}

void Flow::carry(std::span<float> plane) const {
  const cv::Mat values(size_.height, size_.width, CV_32F, plane.data());
  const cv::Mat sources(size_.height, size_.width, CV_32FC2, const_cast<float*>(sources_.data()));
  moved(values, sources, cv::INTER_CUBIC).copyTo(values);
}

}  // namespace peri
