#include "peri/plot/sheet.hpp"

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "image/mat.hpp"
#include "peri/core/error.hpp"
#include "plot/canvas.hpp"

namespace peri {
namespace {

constexpr int kGap = 10;
constexpr int kLabelHeight = 34;

/// A box of `size` centred on `center`, slid inside the image and cut to it.
Box box_at(Point center, Size size, Size image) {
  const auto start = [](double middle, int length, int limit) {
    return std::max(0,
                    std::min(static_cast<int>(std::lround(middle - length / 2.0)), limit - length));
  };
  const int left = start(center.x, size.width, image.width);
  const int top = start(center.y, size.height, image.height);
  return Box{left, top, left + size.width, top + size.height}.within(Box::of(image));
}

Image magnify(const Image& image, int zoom) {
  Image large({image.width() * zoom, image.height() * zoom}, image.channels());
  cv::resize(as_mat(image), as_mat(large), {}, zoom, zoom, cv::INTER_NEAREST);
  return large;
}

}  // namespace

void SheetOptions::validate() const {
  check_range("panel_width", panel_width, 64, 8192);
  check_range("zoom", zoom, 1, 32);
}

Image make_sheet(const std::vector<Panel>& panels, const SheetOptions& options) {
  options.validate();
  if (panels.empty()) throw UsageError("a sheet needs an image");
  const Size size = panels.front().image.size();
  for (const auto& [label, image] : panels)
    if (image.size() != size)
      throw Error(std::format("\"{}\" is {}x{}, but the first image is {}x{}", label, image.width(),
                              image.height(), size.width, size.height));
  const int width = options.panel_width;
  const double scale = static_cast<double>(width) / size.width;
  const Size overview{width, std::max(1, cvRound(size.height * scale))};
  std::vector<Box> boxes;
  int height = kLabelHeight + overview.height + kGap;
  for (const Point center : options.close_ups) {
    if (!(center.x >= 0 && center.x < size.width && center.y >= 0 && center.y < size.height))
      throw OptionError("close_up",
                        std::format("must lie in the {}x{} image", size.width, size.height),
                        std::format("{},{}", center.x, center.y));
    boxes.push_back(box_at(center, {width / options.zoom, width * 2 / 3 / options.zoom}, size));
    height += boxes.back().size().height * options.zoom + kGap;
  }

  Canvas canvas({kGap + static_cast<int>(panels.size()) * (width + kGap), height});
  int left = kGap;
  for (const auto& [label, image] : panels) {
    canvas.text(label, {left, kLabelHeight / 2}, Align::kLeft, width);
    const cv::Point origin(left, kLabelHeight);
    canvas.paste(resize(image, overview), origin);
    cv::Point corner = origin + cv::Point(0, overview.height + kGap);
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      const cv::Rect box = as_rect(boxes[i]);
      const cv::Scalar color = Canvas::color(i + 1);
      cv::rectangle(canvas.pixels, origin + box.tl() * scale, origin + box.br() * scale, color, 2);
      cv::rectangle(canvas.pixels, cv::Rect(corner, box.size() * options.zoom), color, 5);
      canvas.paste(magnify(image.crop(boxes[i]), options.zoom), corner);
      corner.y += box.height * options.zoom + kGap;
    }
    left += width + kGap;
  }
  return canvas.to_image();
}

Image stack_sheets(const Image& top, const Image& bottom) {
  Canvas canvas({std::max(top.width(), bottom.width()), top.height() + bottom.height()});
  canvas.paste(top, {0, 0});
  canvas.paste(bottom, {0, top.height()});
  return canvas.to_image();
}

}  // namespace peri
