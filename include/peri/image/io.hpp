#pragma once
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "peri/image/image.hpp"
#include "peri/image/mask.hpp"

namespace peri {

/// Decodes PNG, JPEG, TIFF, WebP or PNM, told apart by content. The result is upright, with alpha
/// laid over the `backdrop` grey. A damaged or truncated file is an Error, never a partial image.
Image decode_image(std::string_view bytes, float backdrop = 1);
Image read_image(const std::filesystem::path& path, float backdrop = 1);
/// The white pixels of an image. Transparent ones are not among them.
Mask read_mask(const std::filesystem::path& path);

/// `extension` picks the format; only JPEG is lossy. A PNG keeps `comment` in a text chunk.
std::string encode_image(const Image& image, std::string_view extension,
                         std::string_view comment = {});
/// Writes atomically, in the format of the path's extension; "-" is PNG on standard output.
void write_image(const std::filesystem::path& path, const Image& image,
                 std::string_view comment = {});

/// Whether the extension, in any letter case, is of a format that Perifovea reads.
bool has_image_extension(const std::filesystem::path& path);
/// Throws UsageError unless it is of a format that Perifovea writes.
void check_image_extension(const std::filesystem::path& path);

using FileTest = bool (*)(const std::filesystem::path&);
/// The images in `folder`, or other `wanted` files, sorted and without hidden files.
std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder,
                                               bool recursive = false,
                                               FileTest wanted = has_image_extension);

}  // namespace peri
