#pragma once
#include <functional>

#include "peri/core/json.hpp"
#include "peri/metric/detection.hpp"
#include "peri/video/video.hpp"

namespace peri {

struct VideoScoring {
  std::filesystem::path reference, test;  ///< Videos or patterns.
  VideoOptions video;
  ScoreOptions options;
  /// In each frame, in place of the options' own.
  std::function<std::optional<Point>(Size, const FrameTime&)> gaze;
  /// Files to write, unless they are empty: a video or pattern, and two tables. With any of them, a
  /// killed job that has the same `provenance` resumes.
  std::filesystem::path map, patches, distances;
  Json provenance = Json::object();
};

/// Gives `each` the summary of every frame and metric, with "frame" and "time". Returns one for
/// each metric: the means over the "frames", but the worst of all patches, and its "worst_frame".
std::vector<Json> score_video(const Scorer& scorer, const VideoScoring& job,
                              const std::function<void(const Json&)>& each, const Progress& = {});

}  // namespace peri
