#include "recon/photos.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/core/rng.hpp"
#include "peri/image/io.hpp"

namespace peri {
namespace {

namespace fs = std::filesystem;
constexpr std::int64_t kMostKeptBytes = std::int64_t{2} << 30;
constexpr std::size_t kMostValidated = 32;

std::vector<fs::path> list_photos(const fs::path& folder) {
  std::vector<fs::path> files = list_images(folder, /*recursive=*/true);
  if (files.empty()) throw Error(folder.string() + " holds no PNG, JPEG, TIFF, WebP or PNM images");
  return files;
}

/// A class is a folder directly in `root`, as in ImageNet. Files in `root` itself are one more.
std::vector<fs::path> pick_per_class(const std::vector<fs::path>& files, const fs::path& root,
                                     int count, Rng& rng) {
  std::map<fs::path, std::vector<fs::path>> classes;
  for (const fs::path& file : files) {
    const fs::path relative = file.lexically_relative(root);
    classes[relative.has_parent_path() ? *relative.begin() : ""].push_back(file);
  }
  std::vector<fs::path> picked;
  for (auto& [name, members] : classes) {
    rng.shuffle(members);
    members.resize(std::min<std::size_t>(members.size(), count));
    picked.insert(picked.end(), members.begin(), members.end());
  }
  return picked;
}

std::string describe_files(const std::vector<fs::path>& files) {
  std::string text;
  std::error_code unreadable;  // Such a file is skipped when it is first drawn.
  for (const fs::path& file : files)
    text += std::format("{} {}\n", file.filename().string(), fs::file_size(file, unreadable));
  return text;
}

}  // namespace

Image Photo::crop(const Box& box) const {
  Image image(box.size(), 3);
  for (int y = box.top; y < box.bottom; ++y) {
    const std::uint8_t* row = &rgb[(std::int64_t{y} * size.width + box.left) * 3];
    std::transform(row, row + 3 * image.width(), image.row(y - box.top),
                   [](float level) { return level / 255; });
  }
  return image;
}

Photos::Photos(std::vector<fs::path> files, int least_side)
    : files_(std::move(files)), least_side_(least_side), entries_(files_.size()) {}

std::shared_ptr<const Photo> Photos::get(int index) {
  Entry& entry = entries_[index];
  if (const std::scoped_lock lock(mutex_); entry.photo || entry.refused) return entry.photo;
  try {
    const Image image = to_rgb(read_image(files_[index]));
    if (std::min(image.width(), image.height()) < least_side_)
      throw Error(std::format("{}: {}x{} is smaller than --crop {}", files_[index].string(),
                              image.width(), image.height(), least_side_));
    auto photo = std::make_shared<Photo>(image.size(), Buffer<std::uint8_t>(image.values().size()));
    std::ranges::transform(image.values(), photo->rgb.begin(),
                           [](float value) { return quantize(value, 255); });
    if (const std::scoped_lock lock(mutex_); kept_bytes_ < kMostKeptBytes && !entry.photo) {
      kept_bytes_ += std::ssize(photo->rgb);
      entry.photo = photo;
    }
    return photo;
  } catch (const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(entry.refused, true)) complaints_.emplace_back(error.what());
    return nullptr;
  }
}

std::vector<std::string> Photos::take_complaints() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(complaints_, {});
}

PhotoSplit split_photos(const TrainOptions& options) {
  Rng rng(options.seed);
  PhotoSplit split{list_photos(options.data)};
  auto& [training, validation, fingerprint] = split;
  if (options.examples.per_class > 0)
    training = pick_per_class(training, options.data, options.examples.per_class, rng);
  rng.shuffle(training);
  if (!options.val_data.empty()) {
    validation = list_photos(options.val_data);
    // The validation folder may lie inside the training one.
    std::set<fs::path> held;
    for (const fs::path& file : validation) held.insert(fs::weakly_canonical(file));
    std::erase_if(training,
                  [&](const fs::path& file) { return held.contains(fs::weakly_canonical(file)); });
    if (training.empty()) throw OptionError("val_data", "holds all the photographs of --data");
    rng.shuffle(validation);
    validation.resize(std::min(validation.size(), 8 * kMostValidated));
  } else {
    const std::size_t held = std::clamp<std::size_t>(training.size() / 10, 1, kMostValidated);
    validation.assign(training.end() - static_cast<std::ptrdiff_t>(held), training.end());
    if (training.size() > 1)
      training.resize(training.size() - held);  // A lone one serves for both.
  }
  fingerprint = sha256(describe_files(training) + "\n" + describe_files(validation));
  return split;
}

}  // namespace peri
