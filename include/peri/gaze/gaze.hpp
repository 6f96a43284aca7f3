#pragma once
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "peri/core/geometry.hpp"
#include "peri/core/json.hpp"

namespace peri {

/// How to read a gaze file. What is left empty comes from the file's format. Errors name a field
/// as its flag does, with "gaze_" in front.
struct GazeOptions {
  std::optional<std::string> format;  ///< A name in configs/gaze/, or such a file.
  std::vector<std::string> column;    ///< "ROLE=NAME", for the roles frame, time, x and y.
  std::vector<std::string> where;     ///< Only rows that pass these RowFilters are read.
  std::vector<std::string> valid;     ///< A sample that fails one of these is lost.

  std::optional<std::string> time_unit;  ///< "s", "ms", "us", "100ns" or "ns".
  /// The row at which the video starts: a RowFilter's condition, or "first".
  std::optional<std::string> start;
  std::optional<double> offset;             ///< The video starts this many seconds after that.
  std::optional<std::int64_t> first_frame;  ///< The file's number for the video's first frame.

  std::optional<std::string> units;   ///< "pixels" or "fraction".
  std::optional<std::string> origin;  ///< "top-left"; or "bottom-left" or "center", with y up.
  std::vector<double> screen;  ///< Width and height. The video is centred on it, as large as fits.
  std::vector<double> rect;    ///< Or else it lies here: left, top, width and height.

  /// Of a fixation, in pixels of the video; 0 follows every sample. By default it is 2% of the
  /// frame's diagonal, and up to 5% for a noisy tracker.
  std::optional<double> radius;

  void validate() const;
};

struct GazeSamples;

/// The gaze in each frame of one video.
class GazeTrack {
 public:
  /// `frame` counts from the video's first, and `seconds` is its own timestamp from the video's
  /// start. The point is the same throughout a fixation, and is held while the eye is lost.
  Point at(std::int64_t frame, double seconds) const;
  /// Whether the recording reaches that frame. If not, `at` gives its first or last point.
  bool covers(std::int64_t frame, double seconds) const;

  Json summary() const;          ///< What was read.
  std::string describe() const;  ///< The same in one line.

 private:
  friend class GazeRecording;
  GazeTrack() = default;

  std::shared_ptr<const GazeSamples> samples_;
  std::vector<double> starts_;  ///< Of each point, in frames or seconds.
  std::vector<Point> points_;
  std::int64_t fixations_ = 0;
  double radius_px_ = 0;
  double on_frame_share_ = 0;
  std::vector<double> rect_;  ///< Of the video on the screen, if there is one.
};

/// One observer's samples for one video, from an eye tracker's export or a plain table.
class GazeRecording {
 public:
  explicit GazeRecording(const std::filesystem::path& path, const GazeOptions& options = {});

  /// Places the samples on frames of this size, and finds the fixations.
  GazeTrack on(Size frame) const;

 private:
  std::shared_ptr<const GazeSamples> samples_;
  std::optional<double> radius_;
};

}  // namespace peri
