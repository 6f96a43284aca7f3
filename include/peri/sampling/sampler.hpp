#pragma once
#include <cstdint>
#include <optional>

#include "peri/field/field.hpp"
#include "peri/image/mask.hpp"
#include "peri/sampling/ranks.hpp"

namespace peri {

/// Which pixels are known. Without `rate` or `mask`, the density follows the gaze.
struct SamplingOptions {
  std::optional<double> rate;  ///< A uniform percentage, with no fovea.
  std::optional<Mask> mask;    ///< A user's own samples.
  double near_rate = 12;       ///< Percent in the near periphery (Surace et al., section 4.1).
  double far_rate = 0.7;       ///< Percent in the far periphery.
  Regions regions;
  Viewing viewing;
  std::uint64_t seed = 0;  ///< Decides the pattern. It never depends on what an image shows.

  bool foveated() const { return !rate && !mask; }
  void validate() const;
};

/// Makes the masks of one set of options, for images of any size.
class Sampler {
 public:
  explicit Sampler(SamplingOptions options);

  const SamplingOptions& options() const { return options_; }
  /// The same pattern, with its density following another gaze.
  Sampler looking_at(std::optional<Point> gaze) const;

  /// Throws if the mask would be empty, or the image all fovea.
  Mask mask(Size size) const;
  /// The samples of `mask` that a uniform `percent` would have too. A user's own stay as they are.
  Mask thinned(const Mask& mask, double percent) const;

 private:
  SamplingOptions options_;
  std::optional<RankMap> ranks_;
};

}  // namespace peri
