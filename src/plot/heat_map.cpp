#include "peri/plot/heat_map.hpp"

#include <format>
#include <opencv2/imgproc.hpp>

#include "image/mat.hpp"
#include "peri/image/color.hpp"
#include "plot/canvas.hpp"

namespace peri {
namespace {

/// Viridis for levels from 0 to 255.
cv::Mat heat_colors(const cv::Mat& levels) {
  cv::Mat colors;
  cv::applyColorMap(levels, colors, cv::COLORMAP_VIRIDIS);
  cv::cvtColor(colors, colors, cv::COLOR_BGR2RGB);
  return colors;
}

Image draw_heat(const Image& backdrop, const Image& heat, const std::vector<HeatCell>& cells,
                const HeatMapOptions& options) {
  const double zoom = 1.0 * options.longer_side / std::max(backdrop.width(), backdrop.height());
  const auto place = [&](int x, int y) { return cv::Point(cvRound(x * zoom), cvRound(y * zoom)); };
  const cv::Point end = place(backdrop.width(), backdrop.height());
  const Size size{std::max(1, end.x), std::max(1, end.y)};
  const int width = std::max(size.width, 720);
  Canvas canvas({width, size.height + 100});
  canvas.paste(resize(luma(backdrop), size), {0, 0});

  cv::Mat picture = canvas.pixels(cv::Rect(0, 0, size.width, size.height));
  cv::Mat levels;
  as_mat(resize(heat, size)).convertTo(levels, CV_8U, 255);
  for (const auto& [box, value, marked] : cells)
    levels(cv::Rect(place(box.left, box.top), place(box.right, box.bottom))) =
        255 * (value - options.low) / (options.high - options.low);
  cv::addWeighted(heat_colors(levels), 0.75, picture, 0.25, 0, picture);
  for (const auto& [box, value, marked] : cells)
    if (marked)
      cv::circle(picture, place(box.left + box.right, box.top + box.bottom) / 2, 3,
                 cv::Scalar::all(255), cv::FILLED, cv::LINE_AA);
  for (const Box& box : options.outlines)
    cv::rectangle(picture, place(box.left, box.top), place(box.right, box.bottom),
                  cv::Scalar::all(255));

  const cv::Rect bar(width / 2 - 256, size.height + 42, 512, 20);
  cv::Mat ramp(bar.size(), CV_8U);
  for (int x = 0; x < bar.width; ++x) ramp.col(x) = 255.0 * x / (bar.width - 1);
  heat_colors(ramp).copyTo(canvas.pixels(bar));
  canvas.text(options.label, {width / 2, size.height + 20}, Align::kCenter, width - 20);
  for (int tick = 0; tick <= 5; ++tick)
    canvas.text(std::format("{:.3g}", std::lerp(options.low, options.high, tick / 5.0)),
                {bar.x + tick * bar.width / 5, bar.br().y + 18}, Align::kCenter);
  return canvas.to_image();
}

}  // namespace

Image heat_map(const Image& backdrop, const std::vector<HeatCell>& cells,
               const HeatMapOptions& options) {
  return draw_heat(backdrop, Image::filled({1, 1}, 1, 0), cells, options);
}

Image heat_map(const Image& backdrop, const Image& heat, const HeatMapOptions& options) {
  return draw_heat(backdrop, heat, {}, options);
}

}  // namespace peri
