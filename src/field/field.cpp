#include "peri/field/field.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "peri/core/error.hpp"

namespace peri {
namespace {

constexpr double kDegreesPerRadian = 180 / std::numbers::pi;

}  // namespace

void Display::validate() const {
  check_range("width_px", width_px, 1, 100'000);
  check_range("height_px", height_px, 1, 100'000);
  check_range("width_cm", width_cm, 0.1, 10'000);
  check_range("distance_cm", distance_cm, 0.1, 10'000);
}

void Viewing::validate() const {
  display.validate();
  if (ppd) check_range("ppd", *ppd, 0.01, 10'000);
  if (gaze && !std::isfinite(gaze->x + gaze->y)) throw OptionError("gaze", "must be finite");
}

void Regions::validate() const {
  check_range("fovea_deg", fovea_deg, 0, 180);
  check_range("near_deg", near_deg, fovea_deg, 180);
  check_range("blend_deg", blend_deg, 0, 90);
}

VisualField::VisualField(Size size, const Viewing& viewing)
    : size_(size), gaze_(viewing.gaze.value_or(size.center())), ppd_(viewing.ppd) {
  viewing.validate();
  const Display& display = viewing.display;
  const double fit = std::min(static_cast<double>(display.width_px) / size.width,
                              static_cast<double>(display.height_px) / size.height);
  distance_px_ =
      display.distance_cm * display.width_px / display.width_cm / (viewing.native ? 1 : fit);
}

double VisualField::eccentricity_deg(Point pixel) const {
  const double dx = pixel.x - gaze_.x;
  const double dy = pixel.y - gaze_.y;
  const double apart_squared = dx * dx + dy * dy;
  if (ppd_) return std::sqrt(apart_squared) / *ppd_;
  // The rays are (a, distance) and (b, distance); their cross and dot products give the angle.
  const Point center = size_.center();
  const Point a{pixel.x - center.x, pixel.y - center.y};
  const Point b{gaze_.x - center.x, gaze_.y - center.y};
  const double twist = a.x * b.y - a.y * b.x;
  const double depth_squared = distance_px_ * distance_px_;
  return kDegreesPerRadian * std::atan2(std::sqrt(depth_squared * apart_squared + twist * twist),
                                        a.x * b.x + a.y * b.y + depth_squared);
}

double VisualField::central_ppd() const { return ppd_.value_or(distance_px_ / kDegreesPerRadian); }

double VisualField::max_eccentricity_deg() const {
  double most = 0;
  for (const double x : {0, size_.width - 1})
    for (const double y : {0, size_.height - 1}) most = std::max(most, eccentricity_deg({x, y}));
  return most;
}

void VisualField::inside(double border_deg, double blend_deg, int x, int y,
                         std::span<float> weights) const {
  // No pixel spans more than the screen's central one, so whole runs are known to lie on one side.
  const double least_ppd = central_ppd();
  while (!weights.empty()) {
    const double beyond = eccentricity_deg({1.0 * x, 1.0 * y}) - border_deg;
    const double clearance = std::max(-beyond, beyond - blend_deg) * least_ppd;
    const auto run = static_cast<int>(std::clamp<double>(clearance, 1, weights.size()));
    const double weight = beyond <= 0 ? 1 : beyond >= blend_deg ? 0 : 1 - beyond / blend_deg;
    std::fill_n(weights.begin(), run, static_cast<float>(weight));
    weights = weights.subspan(run);
    x += run;
  }
}

}  // namespace peri
