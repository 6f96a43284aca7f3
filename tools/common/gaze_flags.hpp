#pragma once
#include <optional>
#include <string>
#include <vector>

#include "common/tool.hpp"
#include "peri/gaze/gaze.hpp"

namespace peri::cli {

/// --gaze X,Y or --gaze FILE, and the --gaze-* flags that say how to read the file.
class GazeFlags {
 public:
  explicit GazeFlags(Tool& tool);

  std::vector<std::string> names() const { return names_; }  ///< Of all the flags.
  /// Reads the file if there is one, and refuses flags that would have no effect.
  void resolve();

  std::optional<Point> point;
  std::optional<GazeRecording> recording;

 private:
  /// The text of --gaze, which is recorded as [X, Y] if it is a point.
  struct Source {
    Source() = default;
    explicit Source(const std::string& text);
    friend void to_json(Json& json, const Source& source) {
      json = source.point ? Json{source.point->x, source.point->y} : Json(source.file);
    }
    std::optional<Point> point;
    std::string file;
  };

  Tool& tool_;
  std::vector<std::string> names_;
  std::optional<Source> source_;
  std::optional<std::string> screen_, rect_;
  GazeOptions options_;
};

}  // namespace peri::cli
