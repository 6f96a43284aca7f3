#include "common/gaze_follower.hpp"

#include "peri/core/error.hpp"

namespace peri::cli {

GazeFollower::GazeFollower(Tool& tool) : GazeFlags(tool) {}

std::optional<Point> GazeFollower::at(Size size, const FrameTime* frame) {
  if (!recording) return point;
  if (!frame)
    throw OptionError("gaze", "must be X,Y for an image; a file is for a video or pattern");
  facts_ = Json::object();
  if (!track_ || size != size_ || frame->index != last_index_ + 1) {
    track_ = recording->on(size);
    size_ = size, warned_ = false;
    log_info(track_->describe());
    facts_["video"]["gaze"] = track_->summary();
  }
  last_index_ = frame->index;
  const bool covered = track_->covers(frame->index, frame->seconds);
  if (!covered && !std::exchange(warned_, true))
    log_info(
        std::format("the gaze file does not reach frame {} at {:.3f} s; its nearest point is held. "
                    "If it starts elsewhere, give --gaze-offset or --gaze-first-frame",
                    frame->index, frame->seconds));
  const Point gaze = track_->at(frame->index, frame->seconds);
  facts_.update({{"gaze", {gaze.x, gaze.y}}, {"gaze_recorded", covered}});
  return gaze;
}

}  // namespace peri::cli
