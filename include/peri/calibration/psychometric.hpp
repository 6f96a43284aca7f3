#pragma once
#include <cstdint>
#include <map>
#include <optional>

#include "peri/calibration/binomial.hpp"

namespace peri {

/// The trials at each level of a stimulus.
using LevelCounts = std::map<double, Count>;

/// Intervals come from refitting counts that are drawn from the fitted curve.
struct BootstrapOptions {
  int samples = 1000;
  std::uint64_t seed = 0;
  void validate() const;
};

struct ThresholdOptions {
  double chance = 0.5;
  std::optional<double> criterion;  ///< The rate at threshold; halfway from chance to 1 by default.
  double max_lapse = 0.06;          ///< The ceiling is fitted between 1 minus this, and 1.
  bool log_levels = false;          ///< The curve is Gaussian in the level's logarithm.
  BootstrapOptions bootstrap;

  double resolved_criterion() const { return criterion.value_or((1 + chance) / 2); }
  void validate() const;  ///< Throws OptionError naming the first bad field.
};

/// A cumulative Gaussian from chance to the ceiling, which rises or falls with the level.
struct Psychometric {
  double chance = 0.5;
  double lapse = 0;
  double offset = 0;  ///< The Gaussian's argument is offset + slope * level, or its logarithm.
  double slope = 1;
  bool log_levels = false;

  double operator()(double level) const;
  /// May be infinite.
  double level_at(double rate) const;
};

struct ThresholdFit {
  Psychometric curve;                ///< Of maximum likelihood.
  double deviance = 0;               ///< About the number of levels less 3, if the curve suits.
  std::optional<double> threshold;   ///< Empty if it lies outside the tested levels.
  std::optional<Interval> interval;  ///< Of `threshold`. It may reach beyond them.
};

/// Needs at least two levels.
ThresholdFit fit_threshold(const LevelCounts& counts, const ThresholdOptions& options = {});

/// As in Surace et al., section 3.3: the level as a shape-preserving cubic of the rate. Levels
/// whose rates are out of order are pooled first. Empty if the rates do not span the criterion.
std::optional<double> interpolate_threshold(const LevelCounts& counts, double criterion);

/// Freeman and Simoncelli's observer in an ABX task (their equations 17 and 18).
struct AbxObserver {
  double critical_scaling = 0;  ///< Below it, performance is at chance.
  double gain = 0;              ///< The limit of d' for large windows.

  double operator()(double scaling) const;
};

struct ScalingFit {
  AbxObserver observer;  ///< Of maximum likelihood.
  double deviance = 0;
  /// Of the critical scaling. Empty if the trials are no better than chance (p > 0.05), and so
  /// determine none.
  std::optional<Interval> interval;
};

/// The levels are scalings: at least two, all above 0.
ScalingFit fit_critical_scaling(const LevelCounts& counts, const BootstrapOptions& options = {});

}  // namespace peri
