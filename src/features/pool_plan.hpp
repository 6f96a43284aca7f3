#pragma once
#include <array>
#include <vector>

namespace peri {

/// Added to |z|^2, so that magnitudes and phases have a gradient where an image is flat.
inline constexpr float kMagnitudeEpsilon = 1e-10f;

/// What to pool at one level: which planes to derive from the bands, and which of their moments.
///
/// With a window's weights w summing to 1, let q = sqrt(w) (f - mean f) for each plane f. A
/// window's row of moments holds, in this order:
///   the mean of every plane;
///   the sum of q_a q_b for every pair (a, b), beginning with each plane's variance;
///   the third and fourth central moments of the `shaped` planes;
///   the sum of q(x) q(x + lag) at each lag of the `lagged` planes.
struct PoolPlan {
  /// The planes that come of a real band x, or of a complex band z.
  enum class Kind {
    kReal,       ///< x
    kRectified,  ///< x, |x|
    kEnergy,     ///< |z|^2
    kBand,       ///< |z|, Re z
    kParent,     ///< |z|, then both parts of -conj(z)^2 / |z|, which has twice the phase
  };
  struct Source {
    Kind kind = Kind::kReal;
    int band = 0;   ///< The imaginary part of a complex one is the next band.
    int plane = 0;  ///< The first of its planes.
  };

  static bool is_complex(Kind kind) { return kind >= Kind::kEnergy; }

  /// Returns the first of the new planes.
  int add_source(Kind kind, int band) {
    sources.push_back({kind, band, planes});
    planes += kind == Kind::kParent ? 3 : kind == Kind::kBand || kind == Kind::kRectified ? 2 : 1;
    return sources.back().plane;
  }

  /// Half of the square of lags, as (x, y); the other half mirrors it.
  std::vector<std::array<int, 2>> lags() const {
    std::vector<std::array<int, 2>> half;
    for (int x = 0; x <= lag_radius; ++x)
      for (int y = x == 0 ? 0 : -lag_radius; y <= lag_radius; ++y) half.push_back({x, y});
    return half;
  }
  int lag_count() const { return 2 * lag_radius * (lag_radius + 1) + 1; }

  int variance_column(int plane) const { return planes + plane; }
  int pair_column(int pair) const { return 2 * planes + pair; }
  int shape_column(int index) const {
    return pair_column(static_cast<int>(pairs.size())) + 2 * index;
  }
  int lag_column(int index) const {
    return shape_column(static_cast<int>(shaped.size())) + index * lag_count();
  }
  int columns() const { return lag_column(static_cast<int>(lagged.size())); }

  std::vector<Source> sources;
  int planes = 0;
  std::vector<std::array<int, 2>> pairs;  ///< Of different planes; fastest when sorted.
  std::vector<int> shaped;
  std::vector<int> lagged;
  int lag_radius = 0;  ///< 0 to 4.
};

}  // namespace peri
