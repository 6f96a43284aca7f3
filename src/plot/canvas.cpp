#include "plot/canvas.hpp"

#include <array>
#include <opencv2/imgproc.hpp>

#include "image/mat.hpp"

namespace peri {

Canvas::Canvas(Size size) {
  check_size(size.width, size.height);
  pixels = cv::Mat(size.height, size.width, CV_8UC3, cv::Scalar::all(255));
}

void Canvas::text(const std::string& line, cv::Point anchor, Align align, int max_width,
                  const cv::Scalar& color) {
  constexpr int kFont = cv::FONT_HERSHEY_DUPLEX;
  const cv::Size unit = cv::getTextSize(line, kFont, 1, 1, nullptr);
  const double scale =
      std::min(0.6 * zoom, static_cast<double>(max_width) / std::max(1, unit.width));
  const double share = align == Align::kLeft ? 0 : align == Align::kCenter ? 0.5 : 1;
  const cv::Point shift(cvRound(-share * scale * unit.width), cvRound(scale * unit.height / 2));
  cv::putText(pixels, line, anchor + shift, kFont, scale, color, scale > 0.7 ? zoom : 1,
              cv::LINE_AA);
}

void Canvas::paste(const Image& image, cv::Point corner) {
  const Image rgb = to_rgb(image);
  as_mat(rgb).convertTo(pixels(cv::Rect(corner, cv::Size(rgb.width(), rgb.height()))), CV_8U, 255);
}

Image Canvas::to_image() const {
  Image image({pixels.cols, pixels.rows}, 3);
  pixels.convertTo(as_mat(image), CV_32F, 1.0 / 255);
  return image;
}

cv::Scalar Canvas::color(std::size_t index) {
  constexpr std::array kColors = {0x0072b2, 0xe69f00, 0x009e73, 0xd55e00,
                                  0xcc79a7, 0x56b4e9, 0xf0e442, 0x000000};
  const int rgb = kColors[index % kColors.size()];
  return cv::Scalar(rgb >> 16, rgb >> 8 & 0xff, rgb & 0xff);
}

}  // namespace peri
