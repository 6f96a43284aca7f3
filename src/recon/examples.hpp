#pragma once
#include <vector>

#include "peri/core/rng.hpp"
#include "peri/sampling/ranks.hpp"
#include "recon/photos.hpp"

namespace peri {

struct Example {
  Image truth;
  Mask mask;
  Image interpolation;
};

/// Crops and samples photographs on the fly. A batch depends only on the seed and its step, so a
/// resumed run needs no state of the data's.
class Examples {
 public:
  Examples(const TrainOptions& options, const PhotoSplit& split);

  std::vector<Example> batch(int step);
  /// The centre of each validation photograph, sampled uniformly.
  std::vector<Example> validation(double rate) const;
  /// Why photographs were skipped since the last call.
  std::vector<std::string> take_complaints() { return training_.take_complaints(); }

 private:
  int photo_at(std::int64_t index);
  Example make(std::int64_t index, int photo_index);
  Mask make_mask(Rng& rng) const;

  ExampleOptions options_;
  Rng rng_;
  Photos training_;
  std::vector<Image> validation_;
  /// An epoch takes the photographs in pools that fit in memory, and goes round each pool several
  /// times, so that a large photograph is not decoded for the sake of one crop.
  int pool_;
  int rounds_ = 1;
  std::vector<RankMap> ranks_;
  std::int64_t epoch_ = -1;
  std::vector<int> order_;  ///< Of the photographs in that epoch.
};

}  // namespace peri
