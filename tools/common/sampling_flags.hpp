#pragma once
#include <optional>
#include <string>

#include "common/viewing_flags.hpp"
#include "peri/sampling/sampler.hpp"

namespace peri::cli {

/// The flags that `sample` and `reconstruct` share.
class SamplingFlags {
 public:
  explicit SamplingFlags(Tool& tool);

  /// Reads the mask and display, and refuses flags that would have no effect. `uses_regions` says
  /// that the regions matter even where they do not set the density.
  Sampler sampler(bool uses_regions = false);

  /// Samples each image and frame, and writes what `rebuild` makes of it, with the count of
  /// samples, and the mask and sparse image where they were asked for.
  void for_each_frame(const Sampler& sampler,
                      const std::function<Image(const Image&, const Mask&, const Sampler&,
                                                const Progress&)>& rebuild);

 private:
  Tool& tool_;
  SamplingOptions options_;
  std::optional<std::string> mask_;
  ViewingFlags viewing_;
};

}  // namespace peri::cli
