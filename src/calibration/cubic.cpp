#include <algorithm>
#include <cmath>
#include <vector>

#include "peri/calibration/psychometric.hpp"
#include "peri/core/geometry.hpp"

namespace peri {
namespace {

/// The level (y) against strictly rising rates (x), by pooling adjacent violators.
std::vector<Point> inverse_function(const LevelCounts& counts) {
  Count all;
  for (const auto& [level, count] : counts) all += count;
  double trend = 0;
  for (double rank = 0; const auto& [level, count] : counts)
    trend += rank++ * static_cast<double>(count.trials) * (count.rate() - all.rate());
  std::vector<std::pair<double, Count>> ordered(counts.begin(), counts.end());
  if (trend < 0) std::ranges::reverse(ordered);

  std::vector<std::pair<double, Count>> blocks;
  for (auto [level, count] : ordered) {
    for (; !blocks.empty() && blocks.back().second.rate() >= count.rate(); blocks.pop_back()) {
      const auto& [other_level, other] = blocks.back();
      count += other;
      level = std::lerp(level, other_level, Count{other.trials, count.trials}.rate());
    }
    blocks.emplace_back(level, count);
  }
  std::vector<Point> knots;
  knots.reserve(blocks.size());
  for (const auto& [level, count] : blocks) knots.push_back({count.rate(), level});
  return knots;
}

/// The slope at one of the monotonic `knots`, as in the PCHIP of MATLAB and SciPy.
double knot_slope(const std::vector<Point>& knots, std::size_t i) {
  const auto width = [&](std::size_t j) { return knots[j + 1].x - knots[j].x; };
  const auto secant = [&](std::size_t j) { return (knots[j + 1].y - knots[j].y) / width(j); };
  if (knots.size() == 2) return secant(0);
  if (i > 0 && i + 1 < knots.size()) {
    const double before = 2 * width(i) + width(i - 1);
    const double after = width(i) + 2 * width(i - 1);
    return (before + after) / (before / secant(i - 1) + after / secant(i));
  }
  const std::size_t end = i == 0 ? 0 : i - 1;
  const std::size_t next = i == 0 ? 1 : i - 2;
  const double slope =
      secant(end) + (secant(end) - secant(next)) * width(end) / (width(end) + width(next));
  return slope * secant(end) > 0 ? slope : 0;
}

}  // namespace

std::optional<double> interpolate_threshold(const LevelCounts& counts, double criterion) {
  const std::vector<Point> knots = inverse_function(counts);
  if (knots.size() < 2 || !(criterion >= knots.front().x && criterion <= knots.back().x)) return {};
  std::size_t i = 0;
  while (knots[i + 1].x < criterion) ++i;
  const double width = knots[i + 1].x - knots[i].x;
  const double s = (criterion - knots[i].x) / width;
  return std::lerp(knots[i].y, knots[i + 1].y, s * s * (3 - 2 * s)) +
         width * s * (1 - s) * ((1 - s) * knot_slope(knots, i) - s * knot_slope(knots, i + 1));
}

}  // namespace peri
