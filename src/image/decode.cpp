#include <opencv2/core.hpp>

#include "image/codecs.hpp"
#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/core/parallel.hpp"
#include "peri/image/io.hpp"

namespace peri {
namespace {

using namespace std::string_view_literals;

Raster decode_raster(std::string_view bytes) {
  const auto has = [&](std::string_view magic, std::size_t at = 0) {
    return bytes.size() > at && bytes.substr(at).starts_with(magic);
  };
  if (has("\x89PNG")) return decode_png(bytes);
  if (has("\xff\xd8\xff")) return decode_jpeg(bytes);
  if (has("II*\0"sv) || has("MM\0*"sv) || has("II+\0"sv) || has("MM\0+"sv))
    return decode_tiff(bytes);
  if (has("RIFF") && has("WEBP", 8)) return decode_webp(bytes);
  if (bytes.size() > 2 && has("P") && bytes[1] >= '1' && bytes[1] <= '6') return decode_pnm(bytes);
  throw Error(describe_wrong_file(bytes, "a PNG, JPEG, TIFF, WebP or PNM image"));
}

cv::Mat upright(cv::Mat pixels, int orientation) {
  if (orientation < 2 || orientation > 8) return pixels;
  if (orientation >= 5) pixels = pixels.t();
  constexpr int kFlipCodes[] = {0, 1, -1, 0};  // Mirror, half turn, upside down.
  if (const int flip = (orientation - 1) % 4) cv::flip(pixels, pixels, kFlipCodes[flip]);
  return pixels;
}

template <class Sample>
Image to_image(const cv::Mat& pixels, const Raster& raster, float type_white, float backdrop) {
  const int stored = pixels.channels();
  const int colors = stored >= 3 ? 3 : 1;
  const float white = raster.white > 0 ? static_cast<float>(raster.white) : type_white;
  const auto unit = [white](Sample sample) {
    return std::min(1.0f, std::max(0.0f, static_cast<float>(sample) / white));
  };
  Image image({pixels.cols, pixels.rows}, colors, sizeof(Sample) == 1 ? 8 : 16);
  parallel_rows(pixels.rows, [&](int y) {
    const auto* source = pixels.ptr<Sample>(y);
    float* target = image.row(y);
    if (stored == colors) {
      std::transform(source, source + pixels.cols * stored, target, unit);
      return;
    }
    for (int x = 0; x < pixels.cols; ++x, source += stored) {
      const float alpha = unit(source[colors]);
      for (int c = 0; c < colors; ++c)
        *target++ = std::min(
            1.0f, unit(source[c]) * (raster.premultiplied ? 1 : alpha) + backdrop * (1 - alpha));
    }
  });
  return image;
}

}  // namespace

Image image_of(const Raster& raster, float backdrop) {
  const cv::Mat pixels = upright(raster.pixels, raster.orientation);
  if (pixels.depth() == CV_8U) return to_image<std::uint8_t>(pixels, raster, 255, backdrop);
  if (pixels.depth() == CV_16U) return to_image<std::uint16_t>(pixels, raster, 65535, backdrop);
  if (!cv::checkRange(pixels)) throw Error("some pixels are NaN or infinite");
  // Clipping these to white would silently erase the picture.
  if (2 * cv::countNonZero(pixels.reshape(1) > 2) > pixels.reshape(1).size().area())
    throw Error("float pixels must run from 0 to 1, and most of these are above 2");
  return to_image<float>(pixels, raster, 1, backdrop);
}

Image decode_image(std::string_view bytes, float backdrop) {
  Raster raster = decode_raster(bytes);
  Image image = image_of(raster, backdrop);
  image.color_tags = std::move(raster.color_tags);
  return image;
}

Image read_image(const std::filesystem::path& path, float backdrop) {
  const std::string bytes = read_file(path);
  return about(path == kStandardStream ? "standard input" : path.string(),
               [&] { return decode_image(bytes, backdrop); });
}

Mask read_mask(const std::filesystem::path& path) { return Mask::from_image(read_image(path, 0)); }

}  // namespace peri
