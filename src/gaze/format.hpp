#pragma once
#include <optional>
#include <string>
#include <vector>

#include "peri/core/row_filter.hpp"
#include "peri/gaze/gaze.hpp"

namespace peri {

/// Each throws OptionError for a word that GazeOptions does not list.
double seconds_in(const std::string& time_unit);
bool is_fraction(const std::string& units);
/// Where positions count from, as a fraction of the screen from its top left.
Point origin_of(const std::string& origin);

ColumnRoles gaze_columns(const GazeOptions& options);

/// Where a table holds what: its format in configs/gaze/, with the user's options laid over it.
struct GazeLayout {
  struct Eye {
    std::size_t x, y;
    RowTest valid;
  };

  std::string format, title;
  std::vector<Eye> eyes;  ///< Those that are valid are averaged.
  std::optional<std::size_t> frame, time;
  std::string time_unit, units, origin;
  bool video_clock = false;  ///< Whether time counts from the video's start.
  bool on_video = false;     ///< Whether positions are on the video, wherever it was shown.
  double blink_margin_s = 0;
  std::vector<RowFilter> keep;        ///< Each tells samples from other rows, if any row passes it.
  std::vector<RowFilter> start;       ///< Marks the video's start.
  std::vector<std::size_t> separate;  ///< Rows that differ in these columns must not be mixed.
  /// The columns of the screen's width, height, left and top, as far as the table has them.
  std::vector<std::size_t> screen;
};

/// A gaze file as a table, whose format is recognised unless the options name it.
struct GazeTable {
  GazeTable(const std::filesystem::path& path, const GazeOptions& options);
  GazeTable(const GazeTable&) = delete;
  GazeTable& operator=(const GazeTable&) = delete;

  TableReader table;
  GazeLayout layout;  ///< Refers to `table`.
};

}  // namespace peri
