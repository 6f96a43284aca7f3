#pragma once
#include "peri/video/video.hpp"

namespace peri {

/// A whole video, from its first frame.
class FrameSource {
 public:
  virtual ~FrameSource() = default;
  virtual std::optional<FrameTime> next() = 0;
  virtual Image image() = 0;

  double fps = 0;
  std::int64_t count = 0;
};

std::unique_ptr<FrameSource> open_video_file(const std::filesystem::path& path);

}  // namespace peri
