#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "image/codecs.hpp"
#include "image/mat.hpp"
#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/image/io.hpp"

namespace peri {

std::string_view matching_profile(const Image& image) {
  constexpr std::size_t kColorSpaceAt = 16;
  const std::string_view profile = image.color_tags.icc_profile;
  const bool matches =
      profile.size() > kColorSpaceAt &&
      profile.substr(kColorSpaceAt, 4) == (image.channels() == 3 ? "RGB " : "GRAY");
  return matches ? profile : std::string_view();
}

std::string encode_image(const Image& image, std::string_view extension, std::string_view comment) {
  if (extension == ".png") return encode_png(image, comment);
  if (extension == ".pgm" && image.channels() == 3)
    throw Error("a PGM cannot hold colour; name the file .ppm or .png");

  const bool jpeg = extension == ".jpg" || extension == ".jpeg";
  const bool webp = extension == ".webp";
  const bool deep = image.bit_depth() == 16 && !jpeg && !webp;
  cv::Mat pixels;
  as_mat(image).convertTo(pixels, deep ? CV_16U : CV_8U, deep ? 65535 : 255);
  if (image.channels() == 3) cv::cvtColor(pixels, pixels, cv::COLOR_RGB2BGR);
  if (image.channels() == 1 && extension == ".ppm")
    cv::cvtColor(pixels, pixels, cv::COLOR_GRAY2BGR);

  std::vector<int> settings;
  if (jpeg)
    settings = {cv::IMWRITE_JPEG_QUALITY, 95, cv::IMWRITE_JPEG_SAMPLING_FACTOR,
                cv::IMWRITE_JPEG_SAMPLING_FACTOR_444};
  std::vector<int> kinds;
  std::vector<std::vector<uchar>> metadata;
  if (const std::string_view profile = matching_profile(image);
      !profile.empty() && (jpeg || webp)) {
    kinds = {cv::IMAGE_METADATA_ICCP};
    metadata.emplace_back(profile.begin(), profile.end());
  }
  constexpr int kMaxWebpSide = 16383;
  std::vector<uchar> bytes;
  if ((webp && std::max(image.width(), image.height()) > kMaxWebpSide) ||
      !cv::imencodeWithMetadata(std::string(extension), pixels, kinds, metadata, bytes, settings))
    throw Error(std::format("{} cannot hold this {}x{} image; use .png", extension, image.width(),
                            image.height()));
  return {bytes.begin(), bytes.end()};
}

void write_image(const std::filesystem::path& path, const Image& image, std::string_view comment) {
  const bool stream = path == kStandardStream;
  if (!stream) check_image_extension(path);
  write_atomically(path, about(path, [&] {
                     return encode_image(image, stream ? ".png" : extension_of(path), comment);
                   }));
}

}  // namespace peri
