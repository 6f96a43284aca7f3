#pragma once
#include <optional>
#include <vector>

#include "peri/core/rng.hpp"
#include "peri/sampling/ranks.hpp"
#include "recon/twins.hpp"

namespace peri {

struct Example {
  Image truth;
  Mask mask;
  Image interpolation;
  Image real;  ///< Only for the critic: the truth, or its synthesized twin.
};

/// Crops and samples photographs on the fly. A batch depends only on the seed and its step, so a
/// resumed run needs no state of the data's.
class Examples {
 public:
  Examples(const TrainOptions& options, const PhotoSplit& split);

  std::vector<Example> batch(int step);
  /// For one of that step's turns of the critic: from the sets of twins if there are any, and else
  /// other crops of the same photographs.
  std::vector<Example> critic_batch(int step, int turn);
  /// Of the files that the examples come from.
  const std::string& fingerprint() const { return fingerprint_; }
  /// The centre of each validation photograph, sampled uniformly.
  std::vector<Example> validation(double rate) const;
  /// Why photographs were skipped since the last call.
  std::vector<std::string> take_complaints() { return training_.take_complaints(); }

 private:
  int photo_at(std::int64_t index);
  std::vector<Example> make_all(int step, const Rng& stream,
                                const std::function<Example(int photo, Rng&)>& make);
  Example from_photo(int photo_index, Rng& rng);
  Example from_twins(const Twins& twins, Rng& rng);
  Mask make_mask(Size size, double percent, Rng& rng) const;

  ExampleOptions options_;
  Rng rng_;
  Photos training_;
  std::optional<Twins> twins_;
  double synthesized_share_;
  std::string fingerprint_;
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
