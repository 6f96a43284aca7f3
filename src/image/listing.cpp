#include <algorithm>
#include <array>
#include <set>

#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/image/io.hpp"

namespace peri {

namespace fs = std::filesystem;

bool has_image_extension(const fs::path& path) {
  constexpr std::array kExtensions = {".png",  ".jpg", ".jpeg", ".tif", ".tiff",
                                      ".webp", ".pnm", ".ppm",  ".pgm", ".pbm"};
  return std::ranges::count(kExtensions, extension_of(path)) > 0;
}

void check_image_extension(const fs::path& path) {
  if (!has_image_extension(path) || extension_of(path) == ".pbm")
    throw UsageError(std::format(
        "cannot write {}: its name must end in .png, .jpg, .tif, .webp, .pnm, .ppm or .pgm",
        path.string()));
}

std::vector<fs::path> list_images(const fs::path& folder, bool recursive, FileTest wanted) {
  std::error_code code;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink,
                                         code);
  std::vector<fs::path> images;
  std::set<fs::path> entered = {fs::weakly_canonical(folder)};  // Links may lead round in a circle.
  for (; !code && entry != fs::end(entry); entry.increment(code)) {
    const bool hidden = entry->path().filename().string().starts_with('.');
    if (hidden || !recursive ||
        (entry->is_directory() && !entered.insert(fs::canonical(*entry)).second))
      entry.disable_recursion_pending();
    if (!hidden && wanted(*entry) && !entry->is_directory()) images.push_back(*entry);
  }
  if (code) throw Error(std::format("cannot read {}: {}", folder.string(), code.message()));
  std::ranges::sort(images);
  return images;
}

}  // namespace peri
