#include "plot/pen.hpp"

#include <array>
#include <cmath>
#include <format>
#include <opencv2/imgproc.hpp>

#include "peri/core/json.hpp"

namespace peri {
namespace {

constexpr int kFractionBits = 4;  // OpenCV draws to a sixteenth of a pixel.
constexpr double kFontSize = 18;

std::string hex(const cv::Scalar& color) {
  return std::format("#{:02x}{:02x}{:02x}", cvRound(color[0]), cvRound(color[1]),
                     cvRound(color[2]));
}

std::string xml_text(const std::string& line) {
  std::string text;
  // The round trip replaces bytes that are not UTF-8, which would spoil the whole file.
  for (const char letter : Json::parse(to_text(line)).get<std::string>()) {
    if (letter == '<' || letter == '>' || letter == '&') {
      text += std::format("&#{};", static_cast<int>(letter));
    } else {
      text += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return text;
}

}  // namespace

void Pen::dashes(const std::vector<Point>& path, const cv::Scalar& color, double width) {
  constexpr double kPeriod = 13;
  constexpr double kDash = 7;
  double start = 0;  // Along the path.
  for (std::size_t i = 1; i < path.size(); ++i) {
    const double length = std::hypot(path[i].x - path[i - 1].x, path[i].y - path[i - 1].y);
    const auto at = [&](double along) {
      const double share = std::clamp((along - start) / length, 0.0, 1.0);
      return Point{std::lerp(path[i - 1].x, path[i].x, share),
                   std::lerp(path[i - 1].y, path[i].y, share)};
    };
    for (int n = static_cast<int>(start / kPeriod); length > 0 && n * kPeriod < start + length; ++n)
      if (n * kPeriod + kDash > start)
        line({at(n * kPeriod), at(n * kPeriod + kDash)}, color, width);
    start += length;
  }
}

double Pen::width_of(const std::string& line) { return 10.5 * static_cast<double>(line.size()); }

ImagePen::ImagePen(Size size, int zoom) : canvas_({size.width * zoom, size.height * zoom}) {
  canvas_.zoom = zoom;
}

cv::Point ImagePen::pixel(Point point, int fraction_bits) const {
  const int scale = canvas_.zoom << fraction_bits;
  return {cvRound(point.x * scale), cvRound(point.y * scale)};
}

void ImagePen::line(const std::vector<Point>& path, const cv::Scalar& color, double width) {
  std::vector<cv::Point> corners;
  corners.reserve(path.size());
  for (const Point& point : path) corners.push_back(pixel(point, kFractionBits));
  cv::polylines(canvas_.pixels, corners, false, color, cvRound(width * canvas_.zoom), cv::LINE_AA,
                kFractionBits);
}

void ImagePen::box(Point corner, Point opposite, const cv::Scalar& color) {
  cv::rectangle(canvas_.pixels, pixel(corner), pixel(opposite), color, cv::FILLED);
}

void ImagePen::dot(Point center, double radius, const cv::Scalar& color) {
  cv::circle(canvas_.pixels, pixel(center, kFractionBits), pixel({radius, 0}, kFractionBits).x,
             color, cv::FILLED, cv::LINE_AA, kFractionBits);
}

void ImagePen::text(const std::string& line, Point anchor, const Lettering& lettering) {
  const int width = std::max(1, pixel({lettering.max_width, 0}).x);
  if (!lettering.upward) return canvas_.text(line, pixel(anchor), lettering.align, width);
  Canvas strip({width, 26 * canvas_.zoom});
  strip.zoom = canvas_.zoom;
  strip.text(line, {width / 2, strip.pixels.rows / 2}, Align::kCenter, width);
  const cv::Point corner = pixel(anchor) - cv::Point(strip.pixels.rows / 2, width / 2);
  cv::rotate(strip.pixels, canvas_.pixels(cv::Rect(corner, cv::Size(strip.pixels.rows, width))),
             cv::ROTATE_90_COUNTERCLOCKWISE);
}

SvgPen::SvgPen(Size size)
    : svg_(std::format("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" "
                       "viewBox=\"0 0 {0} {1}\" font-family=\"Helvetica, Arial, sans-serif\">\n"
                       "<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n",
                       size.width, size.height)) {}

void SvgPen::line(const std::vector<Point>& path, const cv::Scalar& color, double width) {
  svg_ += std::format(R"(<polyline fill="none" stroke="{}" stroke-width="{}" points=")", hex(color),
                      width);
  for (const auto& [x, y] : path) svg_ += std::format("{:.1f},{:.1f} ", x, y);
  svg_ += "\"/>\n";
}

void SvgPen::box(Point corner, Point opposite, const cv::Scalar& color) {
  svg_ += std::format("<path fill=\"{0}\" d=\"M{1:.1f} {2:.1f}H{3:.1f}V{4:.1f}H{1:.1f}Z\"/>\n",
                      hex(color), corner.x, corner.y, opposite.x, opposite.y);
}

void SvgPen::dot(Point center, double radius, const cv::Scalar& color) {
  svg_ += std::format("<circle fill=\"{}\" cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{}\"/>\n", hex(color),
                      center.x, center.y, radius);
}

void SvgPen::text(const std::string& line, Point anchor, const Lettering& lettering) {
  if (line.empty()) return;
  constexpr std::array kAnchors = {"start", "middle", "end"};
  const double size = kFontSize * std::min(1.0, lettering.max_width / width_of(line));
  svg_ += std::format(
      "<text transform=\"translate({:.1f} {:.1f}){}\" y=\"{:.1f}\" font-size=\"{:.1f}\" "
      "text-anchor=\"{}\">{}</text>\n",
      anchor.x, anchor.y, lettering.upward ? " rotate(-90)" : "", 0.35 * size, size,
      kAnchors[static_cast<int>(lettering.upward ? Align::kCenter : lettering.align)],
      xml_text(line));
}

}  // namespace peri
