#pragma once
#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "peri/image/image.hpp"
#include "peri/recon/train.hpp"

namespace peri {

/// A photograph at 8 bits, the form in which many fit in memory.
struct Photo {
  Size size;
  Buffer<std::uint8_t> rgb;

  /// Throws Error for a file that is damaged, or has a side under `least_side`.
  static Photo read(const std::filesystem::path& file, int least_side);
  Image crop(const Box& box) const;
};

/// Photographs that are decoded when asked for. The latest are kept, up to kMostKeptBytes.
class Photos {
 public:
  static constexpr std::int64_t kMostKeptBytes = std::int64_t{2} << 30;

  Photos(std::vector<std::filesystem::path> files, int least_side);

  int count() const { return static_cast<int>(files_.size()); }
  /// Null for a file that is damaged or too small. Safe on several threads.
  std::shared_ptr<const Photo> get(int index);
  void complain(const std::string& reason);
  /// Why each file was refused, once.
  std::vector<std::string> take_complaints();

 private:
  struct Entry {
    std::shared_ptr<const Photo> photo;
    bool refused = false;
  };
  std::vector<std::filesystem::path> files_;
  int least_side_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::deque<Entry*> kept_;  ///< Oldest first.
  std::int64_t kept_bytes_ = 0;
  std::vector<std::string> complaints_;
  std::set<std::string> heard_;
};

struct PhotoSplit {
  std::vector<std::filesystem::path> training;
  std::vector<std::filesystem::path> validation;
  std::vector<Image> centers;  ///< Of the validation photographs, up to 384 pixels square.
  std::int64_t mean_area = 0;  ///< Of those photographs, in pixels.
  std::string fingerprint;     ///< Of the files' names and sizes.
};

/// Lists the photographs, picks each class's, and holds out some that are usable.
PhotoSplit split_photos(const TrainOptions& options);

}  // namespace peri
