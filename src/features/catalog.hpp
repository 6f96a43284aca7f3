#pragma once
#include <array>
#include <string>
#include <vector>

#include "features/band.hpp"
#include "features/pool_plan.hpp"
#include "peri/features/pooled.hpp"

namespace peri {

/// One step of an 8-bit file, squared. No variance counts as smaller than this.
inline constexpr float kVarianceFloor = 1.f / (255 * 255);

/// The unit of mean luminance in the models that know no variance; a typical local deviation.
inline constexpr float kPlainMeanUnit = 0.05f;

/// Every statistic of a model: what each level must filter and pool, and what each column of the
/// pooled moments means. The levels' columns stand side by side.
struct Catalog {
  struct Level {
    std::vector<Band> bands;  ///< Of one channel.
    PoolPlan plan;            ///< Of all channels.
  };

  /// A local yardstick: (the moment in `column` + floor) ^ power.
  struct Unit {
    int column = 0;
    float floor = 1;
    float power = 0;
  };

  struct Family {
    std::string name;
    int size = 0;
  };

  struct Statistic {
    /// The columns of the last two hold central moments.
    enum class Kind { kMean, kVariance, kCovariance, kSkew, kKurtosis };

    std::string name;
    Kind kind = Kind::kMean;
    int column = 0;
    int variance_column = 0;  ///< Of its plane.
    int family = 0;
    std::array<int, 2> units{};  ///< Its error is measured in the product of these two...
    float weight = 1;            ///< ...and the square of that is multiplied by this.

    /// As the literature defines it, from one window's moments.
    double value(const float* moments) const;
  };

  /// Channel 0 is luma; any others are chroma.
  Catalog(const PooledOptions& options, int channels);

  /// The column of the statistic with this name, or -1.
  int find(const std::string& name) const;
  /// What the names of a channel's statistics begin with.
  static std::string prefix(int channel);

  std::vector<Level> levels;
  std::vector<Unit> units = {{}};
  std::vector<Statistic> statistics;
  std::vector<Family> families;
  int columns = 0;
};

}  // namespace peri
