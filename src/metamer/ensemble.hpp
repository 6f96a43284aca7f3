#pragma once
#include <deque>

#include "metamer/parts.hpp"
#include "metamer/synthesis.hpp"

namespace peri {

/// The syntheses of an image's parts, which advance in step.
class Ensemble {
 public:
  /// Keeps references to the original and the options.
  Ensemble(const Image& original, const MongrelOptions& options, PooledModels& models,
           std::optional<Point> gaze = {}, const std::optional<ColorSpace>& space = {});

  /// A whole synthesis, from the start that the options ask for.
  MongrelResult afresh(const Progress& progress = {});
  /// Steps until the saved image is within the tolerance, but at least `least_steps` times.
  MongrelResult converge(int least_steps, const Progress& progress = {});
  /// Puts the image as it would now be saved into `result`, with its error and the reason to stop.
  void take_image(MongrelResult& result, double tolerance);

  bool step();
  double loss() const;
  const PooledModel& model() const { return *model_; }
  /// What the parts together are to match: the original, or its luma.
  const Image& target() const { return targets_.size() == 1 ? targets_[0] : parts_.original(); }
  Rng rng(std::size_t part) const;

  std::deque<Synthesis> syntheses;  ///< One for each part.

 private:
  Image image() const;
  double count() const { return static_cast<double>(syntheses.size()); }

  const MongrelOptions& options_;
  Parts parts_;
  std::vector<Image> targets_;
  PooledModel* model_;
};

}  // namespace peri
