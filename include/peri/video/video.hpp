#pragma once
#include <memory>
#include <string_view>

#include "peri/image/image.hpp"
#include "peri/video/frames.hpp"

namespace peri {

struct VideoOptions {
  FrameRange frames;
  std::optional<double> fps;  ///< Of numbered frames, 30 by default. A video file has its own.
  std::optional<int> crf;     ///< Write lossy H.264 of this quality, and not lossless frames.
  void validate() const;
};

/// A frame's place in its video.
struct FrameTime {
  std::int64_t index = 0;   ///< From 0 at the video's first frame, whatever the range.
  std::int64_t number = 0;  ///< In the name of its file, if it has one, and otherwise its index.
  double seconds = 0;       ///< Its own timestamp, from the first frame's.
};

class FrameSource;

/// Streams the frames of a video file or of a pattern such as "frame_%04d.png". It never seeks.
class VideoReader {
 public:
  /// Throws Error for a truncated file, a gap in the numbers, or a range that starts past the end.
  explicit VideoReader(const std::filesystem::path& path, const VideoOptions& options = {});
  ~VideoReader();

  double fps() const;                            ///< The mean, where frames come unevenly.
  std::int64_t count() const { return count_; }  ///< Within the range, by the file's own packets.

  /// Moves to the next frame of the range, if there is one. Throws Error if it is damaged.
  std::optional<FrameTime> next();
  /// The frame that `next` moved to: upright, with square pixels, and of the first one's size.
  Image image();

 private:
  std::filesystem::path path_;
  FrameRange range_;
  std::unique_ptr<FrameSource> source_;
  std::int64_t count_ = 0;
  std::int64_t index_ = -1;
  std::optional<Size> size_;
};

/// Throws UsageError unless the extension is of a container that Perifovea writes.
void check_video_extension(const std::filesystem::path& path);

/// Writes a video file of any size. Its frames are PNG images, unless `crf` asks for H.264.
class VideoWriter {
 public:
  VideoWriter(const std::filesystem::path& path, Size size, double fps, std::optional<int> crf = {},
              const std::string& comment = "");
  ~VideoWriter();

  /// `seconds` is from the first frame, and must rise.
  void add(const Image& frame, double seconds);
  void add_png(std::string_view png, double seconds);
  /// The file appears only now, once it has been checked to hold every frame.
  void close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace peri
