#pragma once
#include "common/gaze_flags.hpp"

namespace peri::cli {

/// The gaze flags, and where they put the gaze in each image and frame.
class GazeFollower : public GazeFlags {
 public:
  explicit GazeFollower(Tool& tool);

  /// `frame` is null for an image. Says what was read of a gaze file, and where it falls short.
  std::optional<Point> at(Size size, const FrameTime* frame);
  /// What a frame's results should say about the gaze that `at` last gave.
  const Json& facts() const { return facts_; }

 private:
  std::optional<GazeTrack> track_;
  Size size_;
  std::int64_t last_index_ = 0;
  bool warned_ = false;
  Json facts_ = Json::object();
};

}  // namespace peri::cli
