#pragma once
#include <memory>

#include "peri/features/pooled.hpp"
#include "peri/field/field.hpp"
#include "peri/jobs/runner.hpp"
#include "peri/study/boxes.hpp"

namespace peri {

struct MotionOptions {
  PooledOptions statistics;
  Viewing viewing;    ///< For the eccentricities in degrees.
  bool gray = false;  ///< Leave out the chroma.
  double top = 0.3;   ///< The change at the top of the heat map's legend.
  ObjectBoxes boxes;
  void validate() const;
};

class PooledModels;

/// How far each window's statistics move from one frame to the next, in the units of PooledError.
/// It is the model's prediction of what stands out in the periphery, and no measure of observers.
class MotionAnalysis {
 public:
  static constexpr const char* kWindows = "windows";
  static constexpr const char* kObjects = "objects";

  explicit MotionAnalysis(MotionOptions options, const Device& device = {});
  ~MotionAnalysis();

  /// A heat map, with the two tables as extras. They have no rows for the first frame. Both frames
  /// are pooled under this frame's gaze, so a saccade is no change.
  [[nodiscard]] Output next(const Image& image, Frame& frame, std::optional<Point> gaze = {});

 private:
  MotionOptions options_;
  std::unique_ptr<PooledModels> models_;
};

/// A row for each class, from the table of objects, the most conspicuous first. Empty if that table
/// is.
[[nodiscard]] Table summarize_objects(const std::filesystem::path& objects);

}  // namespace peri
