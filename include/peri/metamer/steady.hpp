#pragma once
#include <memory>
#include <string>

#include "peri/metamer/mongrel.hpp"

namespace peri {

/// How a frame's mongrel came about.
enum class Continuity {
  kFresh,    ///< From noise: the first frame, or one after a cut.
  kSaccade,  ///< From the last mongrel, under the windows of a new gaze.
  kSteady,   ///< From the last mongrel, changed only where the scene or its statistics did.
};

struct FrameMongrel : MongrelResult {
  Continuity continuity = Continuity::kFresh;
};

class PooledModels;

/// Mongrels of a video's frames, each continued from the last. Beyond its pooled statistics, the
/// periphery knows only which regions of the original changed, and their smooth Flow.
class SteadyMongrels {
 public:
  /// `options` hold for fresh frames, and their iterations bound all others too.
  explicit SteadyMongrels(MongrelOptions options, const Device& device = {});
  ~SteadyMongrels();

  /// `state` is empty before the first frame, and is all that passes from one to the next. So a
  /// copy of it resumes the video exactly. `gaze` takes the place of the options' own.
  [[nodiscard]] FrameMongrel next(const Image& frame, std::string& state,
                                  std::optional<Point> gaze = {});

 private:
  MongrelOptions options_;
  std::unique_ptr<PooledModels> models_;
};

}  // namespace peri
