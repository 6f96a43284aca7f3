#pragma once
#include <string>
#include <vector>

#include "peri/gaze/gaze.hpp"

namespace peri {

struct GazeSample {
  /// Seconds from the video's start, or else the frame, whose rows share it out evenly.
  double when = 0;
  double hold_s = 0;  ///< Until the next row.
  Point point;
};

/// What a gaze file holds, in its own units.
struct GazeSamples {
  std::string format, title;
  std::vector<std::string> columns;  ///< That were read.
  std::vector<GazeSample> valid;     ///< In order, and never empty.
  std::int64_t count = 0;            ///< With the lost ones.
  std::int64_t lost = 0;             ///< As the file marks them, without those beside a blink.

  bool by_frame = false;
  double first = 0, last = 0;        ///< Frames or seconds.
  double step_s = 0;                 ///< The median from row to row.
  std::optional<double> duration_s;  ///< If the file has times.
  bool sparse = false;               ///< Whether each row is a fixation, the last one without end.

  bool fraction = false;
  Point origin;                ///< As `origin_of` gives it.
  std::vector<double> screen;  ///< Width, height, left and top, or empty.
  std::vector<double> rect;    ///< As in GazeOptions.
};

GazeSamples read_gaze_samples(const std::filesystem::path& path, const GazeOptions& options);

}  // namespace peri
