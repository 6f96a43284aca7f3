#pragma once
#include <opencv2/core/mat.hpp>
#include <string>

#include "peri/image/image.hpp"

namespace peri {

enum class Align { kLeft, kCenter, kRight };

/// A white page of 8-bit RGB, the only depth at which OpenCV draws smooth lines.
struct Canvas {
  explicit Canvas(Size size);

  /// Draws one line, centred vertically on `anchor`, smaller if it is wider than `max_width`.
  void text(const std::string& line, cv::Point anchor, Align align, int max_width = kMaxSide,
            const cv::Scalar& color = cv::Scalar::all(30));
  void paste(const Image& image, cv::Point corner);
  Image to_image() const;

  /// Okabe and Ito's colours, which colour-blind readers can tell apart.
  static cv::Scalar color(std::size_t index);

  cv::Mat pixels;
  int zoom = 1;  ///< Of the text.
};

}  // namespace peri
