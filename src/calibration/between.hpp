#pragma once
#include <algorithm>
#include <cmath>
#include <vector>

#include "peri/core/error.hpp"

namespace peri {

// For lists of things that were each measured at their `eccentricity_deg`.

template <class Item>
void check_eccentricities(const std::vector<Item>& items) {
  if (items.empty()) throw Error("it has no eccentricities");
  for (std::size_t i = 0; i < items.size(); ++i) {
    const double degrees = items[i].eccentricity_deg;
    if (!(degrees >= 0 && degrees <= 180) || (i > 0 && degrees <= items[i - 1].eccentricity_deg))
      throw Error("its eccentricities must rise, from 0 to 180 degrees");
  }
}

/// Interpolates `value(item)` linearly, and holds it beyond both ends. Asks only for the items that
/// it needs.
template <class Item, class Value>
double between_eccentricities(const std::vector<Item>& items, double degrees, const Value& value) {
  const auto upper = std::ranges::lower_bound(items, degrees, {}, &Item::eccentricity_deg);
  if (upper == items.end()) return value(items.back());
  if (upper == items.begin() || upper->eccentricity_deg == degrees) return value(*upper);
  const Item& lower = upper[-1];
  return std::lerp(
      value(lower), value(*upper),
      (degrees - lower.eccentricity_deg) / (upper->eccentricity_deg - lower.eccentricity_deg));
}

}  // namespace peri
