#pragma once
#include <opencv2/core/mat.hpp>

#include "peri/image/image.hpp"
#include "peri/image/mask.hpp"

namespace peri {

// OpenCV's views of our pixels. They share memory, and colour stays in RGB order.

inline cv::Mat as_mat(const Image& image) {
  return {image.height(), image.width(), CV_32FC(image.channels()),
          const_cast<float*>(image.row(0))};
}

inline cv::Mat as_mat(const Mask& mask) {
  return {mask.height(), mask.width(), CV_8U, const_cast<std::uint8_t*>(mask.row(0))};
}

inline cv::Rect as_rect(const Box& box) {
  return {box.left, box.top, box.size().width, box.size().height};
}

}  // namespace peri
