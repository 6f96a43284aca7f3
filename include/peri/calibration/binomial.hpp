#pragma once
#include <cstdint>

#include "peri/core/rng.hpp"

namespace peri {

/// A 95% confidence interval.
struct Interval {
  double low = 0;
  double high = 0;
};

/// So many hits in so many trials.
struct Count {
  std::int64_t hits = 0;
  std::int64_t trials = 0;

  Count& operator+=(const Count& other) {
    hits += other.hits;
    trials += other.trials;
    return *this;
  }
  Count misses() const { return {trials - hits, trials}; }
  double rate() const { return static_cast<double>(hits) / static_cast<double>(trials); }
  double standard_error() const;
  /// Clopper and Pearson's exact one.
  Interval interval() const;
  /// Exact and two-sided: the probability, at that true rate, of the counts no likelier than this.
  double p_value(double chance) const;
};

/// What an observer with this true rate might score.
Count draw_count(std::int64_t trials, double rate, Rng& rng);

}  // namespace peri
