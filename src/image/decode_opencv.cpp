#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <sstream>

#include "image/codecs.hpp"
#include "peri/core/error.hpp"

namespace peri {
namespace {

Raster decode(std::string_view bytes, std::string_view format) {
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  std::vector<int> kinds;
  std::vector<std::vector<uchar>> metadata;
  Raster raster;
  const std::vector<uchar> file(bytes.begin(), bytes.end());
  raster.pixels = cv::imdecodeWithMetadata(file, kinds, metadata, cv::IMREAD_UNCHANGED);
  if (raster.pixels.empty()) throw Error(std::format("damaged or truncated {}", format));
  if (const int channels = raster.pixels.channels(); channels >= 3)
    cv::cvtColor(raster.pixels, raster.pixels,
                 channels == 3 ? cv::COLOR_BGR2RGB : cv::COLOR_BGRA2RGBA);
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    const std::string block(metadata[i].begin(), metadata[i].end());
    if (kinds[i] == cv::IMAGE_METADATA_EXIF) raster.orientation = exif_orientation(block);
    if (kinds[i] == cv::IMAGE_METADATA_ICCP) raster.color_tags.icc_profile = block;
  }
  return raster;
}

}  // namespace

Raster decode_webp(std::string_view bytes) { return decode(bytes, "WebP"); }

Raster decode_pnm(std::string_view bytes) {
  std::istringstream header(std::string(bytes.substr(2, 1 << 16)));
  const auto next_number = [&] {
    for (std::string comment; (header >> std::ws).peek() == '#';) std::getline(header, comment);
    std::int64_t number = 0;
    if (!(header >> number)) throw Error("damaged PNM header");
    return number;
  };
  const std::int64_t width = next_number();
  check_size(width, next_number());
  const char kind = bytes[1];
  const std::int64_t white = kind == '1' || kind == '4' ? 255 : next_number();

  Raster raster = decode(bytes, "PNM");
  // OpenCV scales by the header's white only in 8-bit text files. Cameras write 1023 or 4095.
  if (kind > '3' || white > 255) raster.white = static_cast<double>(white);
  return raster;
}

}  // namespace peri
