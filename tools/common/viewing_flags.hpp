#pragma once
#include <string>

#include "common/gaze_follower.hpp"
#include "peri/field/field.hpp"

namespace peri::cli {

/// --gaze, --display, --native and --ppd.
class ViewingFlags {
 public:
  explicit ViewingFlags(Tool& tool);

  /// Refuses them all, since they would have no effect.
  void forbid(const std::string& reason);
  /// Reads the display, and a gaze file if the tool takes videos.
  Viewing resolve();

  GazeFollower gaze;

 private:
  Tool& tool_;
  Viewing viewing_;
  std::string display_ = "paper";
};

}  // namespace peri::cli
