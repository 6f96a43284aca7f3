#pragma once
#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>

#include "peri/image/image.hpp"

// JPEG, PNG and TIFF are read with their own libraries. OpenCV's wrappers return a damaged JPEG as
// if it were whole, drop a grey PNG's transparency and a TIFF's kind of alpha, and print to stderr.

namespace peri {

/// A file's pixels as it stores them.
struct Raster {
  cv::Mat pixels;              ///< Grey or RGB, then perhaps alpha; 8 or 16 bits, or float.
  double white = 0;            ///< The value of white, where it is not the type's own.
  bool premultiplied = false;  ///< The colour has been multiplied by alpha.
  int orientation = 1;         ///< As in EXIF, 1 to 8.
  ColorTags color_tags;
};

/// Upright, with alpha laid over the `backdrop` grey.
Image image_of(const Raster& raster, float backdrop = 1);

Raster decode_jpeg(std::string_view bytes);
Raster decode_png(std::string_view bytes);
Raster decode_pnm(std::string_view bytes);
Raster decode_tiff(std::string_view bytes);
Raster decode_webp(std::string_view bytes);

/// The orientation in an EXIF block, or 1 if it has none.
int exif_orientation(std::string_view exif);

/// The image's ICC profile if it describes its kind of pixels (so not inks), or else nothing.
std::string_view matching_profile(const Image& image);

std::string encode_png(const Image& image, std::string_view comment);

}  // namespace peri
