#include "peri/calibration/binomial.hpp"

#include <algorithm>
#include <cmath>

namespace peri {
namespace {

double log_factorial(std::int64_t n) {
  int sign = 0;
  return lgamma_r(static_cast<double>(n + 1), &sign);  // std::lgamma writes to a global.
}

double binomial_mass(Count count, double rate) {
  const auto term = [](std::int64_t n, double p) {
    return (n > 0 ? static_cast<double>(n) * std::log(p) : 0) - log_factorial(n);
  };
  return std::exp(log_factorial(count.trials) + term(count.hits, rate) +
                  term(count.misses().hits, 1 - rate));
}

/// Calls `visit(hits, probability)` outward from the likeliest count, until it returns false or the
/// probabilities are too small for a double.
template <class Visit>
void visit_counts(std::int64_t trials, double rate, const Visit& visit) {
  const auto mode =
      std::min(trials, static_cast<std::int64_t>(static_cast<double>(trials + 1) * rate));
  for (const int direction : {1, -1}) {
    for (auto hits = direction > 0 ? mode : mode - 1; hits >= 0 && hits <= trials;
         hits += direction) {
      const double mass = binomial_mass({hits, trials}, rate);
      if (mass == 0) break;
      if (!visit(hits, mass)) return;
    }
  }
}

/// The rate at which this many hits or more have a probability of 2.5%.
double lowest_plausible_rate(Count count) {
  double low = 0;
  double high = count.rate();
  for (int i = 0; i < 50 && count.hits > 0; ++i) {
    const double rate = (low + high) / 2;
    double tail = 0;
    visit_counts(count.trials, rate, [&](std::int64_t hits, double mass) {
      if (hits >= count.hits) tail += mass;
      return true;
    });
    (tail < 0.025 ? low : high) = rate;
  }
  return high;
}

}  // namespace

double Count::standard_error() const {
  return std::sqrt(rate() * (1 - rate()) / static_cast<double>(trials));
}

Interval Count::interval() const {
  return {lowest_plausible_rate(*this), 1 - lowest_plausible_rate(misses())};
}

double Count::p_value(double chance) const {
  const double limit = binomial_mass(*this, chance) * (1 + 1e-7);  // Ties count, despite rounding.
  double sum = 0;
  visit_counts(trials, chance, [&](std::int64_t /*hits*/, double mass) {
    if (mass <= limit) sum += mass;
    return true;
  });
  return std::min(1.0, sum);
}

Count draw_count(std::int64_t trials, double rate, Rng& rng) {
  Count count{std::llround(rate * static_cast<double>(trials)), trials};
  double left = rng.uniform();
  visit_counts(trials, rate, [&](std::int64_t hits, double mass) {
    left -= mass;
    if (left < 0) count.hits = hits;
    return left >= 0;
  });
  return count;
}

}  // namespace peri
