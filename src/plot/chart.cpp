#include "peri/plot/chart.hpp"

#include <cmath>
#include <format>
#include <opencv2/imgproc.hpp>

#include "plot/canvas.hpp"

namespace peri {
namespace {

/// A range that holds the values and ends on ticks at round numbers.
struct Axis {
  Axis(const std::vector<std::vector<Point>>& lines, double Point::* coordinate,
       double least_step) {
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (const auto& line : lines) {
      for (const Point& point : line) {
        least = std::min(least, point.*coordinate);
        most = std::max(most, point.*coordinate);
      }
    }
    if (least > most) least = most = 0;
    const double rough = (most > least ? most - least : 1) / 8;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    step = std::max(least_step, decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2));
    low = std::floor(least / step) * step;
    steps = std::max(1, static_cast<int>(std::ceil((most - low) / step)));
  }

  double tick(int index) const { return (std::round(low / step) + index) * step; }
  double share(double value) const { return (value - low) / (step * steps); }

  double low;
  double step;
  int steps;
};

}  // namespace

Image line_chart(const std::vector<Series>& series, const ChartOptions& options) {
  std::vector<std::vector<Point>> lines(series.size());
  for (std::size_t i = 0; i < series.size(); ++i) {
    for (Point point : series[i].points) {
      if (options.log_y) point.y = std::log10(point.y);
      if (std::isfinite(point.x + point.y)) lines[i].push_back(point);
    }
  }
  const Axis across(lines, &Point::x, 0);
  const Axis up(lines, &Point::y, options.log_y ? 1 : 0);

  Canvas canvas(options.size);
  const cv::Rect frame(90, 45, options.size.width - 130, options.size.height - 115);
  const auto place = [&](double x, double y) {
    return cv::Point(frame.x + cvRound(across.share(x) * frame.width),
                     frame.br().y - cvRound(up.share(y) * frame.height));
  };
  const cv::Scalar grid = cv::Scalar::all(220);
  for (int i = 0; i <= across.steps; ++i) {
    const cv::Point foot = place(across.tick(i), up.low);
    cv::line(canvas.pixels, foot, {foot.x, frame.y}, grid);
    canvas.text(std::format("{:g}", across.tick(i)), foot + cv::Point(0, 18), Align::kCenter);
  }
  for (int i = 0; i <= up.steps; ++i) {
    const cv::Point foot = place(across.low, up.tick(i));
    cv::line(canvas.pixels, foot, {frame.br().x, foot.y}, grid);
    canvas.text(std::format("{:g}", options.log_y ? std::pow(10, up.tick(i)) : up.tick(i)),
                foot - cv::Point(8, 0), Align::kRight, frame.x - 12);
  }
  canvas.text(options.x_label, {frame.x + frame.width / 2, frame.br().y + 48}, Align::kCenter);
  canvas.text(options.y_label, {frame.x, frame.y - 24}, Align::kLeft);

  for (std::size_t i = 0; i < series.size(); ++i) {
    std::vector<cv::Point> path;
    for (const auto& [x, y] : lines[i]) path.push_back(place(x, y));
    if (!path.empty()) cv::polylines(canvas.pixels, path, false, Canvas::color(i), 2, cv::LINE_AA);
    canvas.text(series[i].label, {frame.br().x - 10, frame.y + 18 + 24 * static_cast<int>(i)},
                Align::kRight, frame.width / 2, Canvas::color(i));
  }
  return canvas.to_image();
}

}  // namespace peri
