#include "peri/core/error.hpp"
#include "peri/image/io.hpp"
#include "video/source.hpp"

namespace peri {
namespace {

class NumberedFrames : public FrameSource {
 public:
  NumberedFrames(const std::filesystem::path& pattern, double rate) : pattern_(pattern) {
    const auto files = list_frames(pattern);
    if (files.empty()) throw Error("no file has such a name");
    first_ = files.begin()->first;
    for (const auto& [number, file] : files)
      if (const std::int64_t expected = first_ + count++; number != expected)
        throw Error(frame_path(pattern, expected).string() + " is missing");
    fps = rate;
  }

  std::optional<FrameTime> next() override {
    if (++index_ >= count) return {};
    return FrameTime{index_, first_ + index_, static_cast<double>(index_) / fps};
  }

  Image image() override { return read_image(frame_path(pattern_, first_ + index_)); }

 private:
  std::filesystem::path pattern_;
  std::int64_t first_ = 0;
  std::int64_t index_ = -1;
};

}  // namespace

void VideoOptions::validate() const {
  if (fps) check_range("fps", *fps, 0.01, 1000);
  if (crf) check_range("crf", *crf, 1, 51);
}

VideoReader::VideoReader(const std::filesystem::path& path, const VideoOptions& options)
    : path_(path), range_(options.frames) {
  options.validate();
  about(path, [&] {
    source_ = is_frame_pattern(path)
                  ? std::make_unique<NumberedFrames>(path, options.fps.value_or(30))
                  : open_video_file(path);
    count_ = std::min(source_->count, range_.end.value_or(source_->count)) - range_.first;
    if (count_ <= 0)
      throw Error(
          std::format("it has {} frames, so none from frame {} on", source_->count, range_.first));
  });
}

VideoReader::~VideoReader() = default;

double VideoReader::fps() const { return source_->fps; }

std::optional<FrameTime> VideoReader::next() {
  std::optional<FrameTime> time;
  do {
    if (++index_; range_.end && index_ >= *range_.end) return {};
    time =
        about(std::format("{}, frame {}", path_.string(), index_), [&] { return source_->next(); });
  } while (time && index_ < range_.first);
  return time;
}

Image VideoReader::image() {
  Image frame = source_->image();
  const Size first = size_.value_or(frame.size());
  if (frame.size() != first)
    throw Error(std::format("{}, frame {}: it is {}x{}, but those before it are {}x{}",
                            path_.string(), index_, frame.width(), frame.height(), first.width,
                            first.height));
  size_ = first;
  return frame;
}

}  // namespace peri
