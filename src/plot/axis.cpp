#include "plot/axis.hpp"

#include <algorithm>
#include <cmath>
#include <format>

namespace peri {

Axis::Axis(const std::vector<double>& values, bool logarithmic, int steps)
    : logarithmic_(logarithmic) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (double value : values) {
    if (logarithmic) value = std::log10(value);
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (least > most) least = most = 0;
  const double span = most - least;
  if (logarithmic && span > 0 && 3 * span < steps) {
    add_ticks_within_decades(least, most);
    return;
  }
  const double rough =
      (span > 1e-9 * std::abs(most) ? span : std::max(1.0, std::abs(most))) / std::max(2, steps);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double digit = rough / decade - 1e-9;
  const double step = std::max(logarithmic ? 1.0 : 0.0, decade * (digit > 5   ? 10
                                                                  : digit > 2 ? 5
                                                                  : digit > 1 ? 2
                                                                              : 1));
  const double first = std::floor(least / step + 1e-9);
  const int count = std::max(1, static_cast<int>(std::ceil(most / step - first - 1e-9)));
  low_ = first * step;
  high_ = (first + count) * step;
  for (int i = 0; i <= count; ++i) {
    const double value = logarithmic ? std::pow(10, (first + i) * step) : (first + i) * step;
    ticks_.push_back({value, std::format("{:g}", value)});
  }
}

void Axis::add_ticks_within_decades(double least, double most) {
  for (int power = static_cast<int>(std::floor(least));; ++power) {
    for (const int digit : {1, 2, 5}) {
      high_ = power + std::log10(digit);
      if (high_ <= least + 1e-9) {
        ticks_.clear();
        low_ = high_;
      }
      const double value = digit * std::pow(10, power);
      ticks_.push_back({value, std::format("{:g}", value)});
      if (high_ > low_ && high_ >= most - 1e-9) return;
    }
  }
}

Axis::Axis(const std::vector<std::string>& names)
    : low_(-0.5), high_(static_cast<double>(names.size()) - 0.5) {
  for (double place = 0; const auto& name : names) ticks_.push_back({place++, name});
}

double Axis::share(double value) const {
  return ((logarithmic_ ? std::log10(value) : value) - low_) / (high_ - low_);
}

}  // namespace peri
