#include "gaze/fixations.hpp"

#include <algorithm>
#include <cmath>

#include "peri/core/median.hpp"

namespace peri {
namespace {

constexpr std::size_t kMaxGlanceSamples = 256;  ///< Enough at 4000 Hz; it keeps the time linear.

bool lies_within(Point a, Point b, double radius) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) <= radius * radius;
}

void absorb(Stay& stay, const Stay& other) {
  stay.samples += other.samples;
  stay.duration_s += other.duration_s;
  stay.mean.x += (other.mean.x - stay.mean.x) * other.samples / stay.samples;
  stay.mean.y += (other.mean.y - stay.mean.y) * other.samples / stay.samples;
}

}  // namespace

double default_radius(const std::vector<GazeSample>& samples, Size frame) {
  // Second differences see noise but not steady motion. With Gaussian noise their median length is
  // 2.9 standard deviations, so the radius is 4.3 of those.
  std::vector<double> bends;
  for (std::size_t i = 2; i < samples.size(); ++i) {
    const Point a = samples[i - 2].point, b = samples[i - 1].point, c = samples[i].point;
    bends.push_back(std::hypot(a.x - 2 * b.x + c.x, a.y - 2 * b.y + c.y));
  }
  const double diagonal = std::hypot(frame.width, frame.height);
  return std::clamp(1.5 * median_of(std::move(bends)), 0.02 * diagonal, 0.05 * diagonal);
}

std::vector<Stay> find_stays(const std::vector<GazeSample>& samples, double radius) {
  std::vector<Stay> stays;
  for (std::size_t i = 0; i < samples.size();) {
    Stay stay{samples[i].when, samples[i].point, 1, samples[i].hold_s};
    double away_s = 0;
    for (std::size_t next = ++i; next < samples.size() && next < i + kMaxGlanceSamples; ++next) {
      const GazeSample& sample = samples[next];
      if (lies_within(sample.point, stay.mean, radius)) {
        absorb(stay, {sample.when, sample.point, 1, away_s + sample.hold_s});
        away_s = 0;
        i = next + 1;
      } else {
        away_s += sample.hold_s;
        if (away_s >= kShortestGlanceS || radius == 0) break;
      }
    }
    // A stay that began on a stray sample may have ended too soon.
    stays.push_back(stay);
    while (stays.size() > 1 && lies_within(stays.back().mean, stays.end()[-2].mean, radius)) {
      absorb(stays.end()[-2], stays.back());
      stays.pop_back();
    }
  }
  return stays;
}

}  // namespace peri
