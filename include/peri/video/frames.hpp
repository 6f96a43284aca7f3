#pragma once
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace peri {

/// Whether the name is of an image with one `%d` or `%0Nd` in it, and no file has that very name.
bool is_frame_pattern(const std::filesystem::path& path);
/// Whether the extension, in any letter case, is of a video file.
bool has_video_extension(const std::filesystem::path& path);
inline bool is_video(const std::filesystem::path& path) {
  return has_video_extension(path) || is_frame_pattern(path);
}

std::filesystem::path frame_path(const std::filesystem::path& pattern, std::int64_t number);
/// The files that fit a pattern, by their numbers.
std::map<std::int64_t, std::filesystem::path> list_frames(const std::filesystem::path& pattern);
/// The path itself, and any files that it stands for as a pattern.
std::vector<std::filesystem::path> with_frames(const std::filesystem::path& path);
/// A file's stem, or a pattern's without the number.
std::string video_stem(const std::filesystem::path& path);
/// The SHA-256 of a file, or of the checksums of a pattern's files.
std::string video_digest(const std::filesystem::path& path);

/// The frames from `first` up to but without `end`, counted from 0.
struct FrameRange {
  std::int64_t first = 0;
  std::optional<std::int64_t> end;

  /// From "FIRST:END", where either may be left out. Throws OptionError.
  static FrameRange parse(const std::string& text);
};

}  // namespace peri
