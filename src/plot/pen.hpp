#pragma once
#include <string>
#include <vector>

#include "plot/canvas.hpp"

namespace peri {

struct Lettering {
  Align align = Align::kLeft;
  double max_width = kMaxSide;  ///< Longer text is set smaller.
  bool upward = false;          ///< Turned to run up the page, and centred.
};

/// What a chart is drawn with, on a white page. Colours are RGB from 0 to 255.
class Pen {
 public:
  virtual ~Pen() = default;
  virtual void line(const std::vector<Point>& path, const cv::Scalar& color, double width) = 0;
  virtual void box(Point corner, Point opposite, const cv::Scalar& color) = 0;
  virtual void dot(Point center, double radius, const cv::Scalar& color) = 0;
  /// One line, centred vertically on `anchor`.
  virtual void text(const std::string& line, Point anchor, const Lettering& lettering) = 0;

  void dashes(const std::vector<Point>& path, const cv::Scalar& color, double width);
  /// About the width of `line` at full size.
  static double width_of(const std::string& line);
};

class ImagePen : public Pen {
 public:
  ImagePen(Size size, int zoom);
  void line(const std::vector<Point>& path, const cv::Scalar& color, double width) override;
  void box(Point corner, Point opposite, const cv::Scalar& color) override;
  void dot(Point center, double radius, const cv::Scalar& color) override;
  void text(const std::string& line, Point anchor, const Lettering& lettering) override;
  Image image() const { return canvas_.to_image(); }

 private:
  cv::Point pixel(Point point, int fraction_bits = 0) const;

  Canvas canvas_;
};

class SvgPen : public Pen {
 public:
  explicit SvgPen(Size size);
  void line(const std::vector<Point>& path, const cv::Scalar& color, double width) override;
  void box(Point corner, Point opposite, const cv::Scalar& color) override;
  void dot(Point center, double radius, const cv::Scalar& color) override;
  void text(const std::string& line, Point anchor, const Lettering& lettering) override;
  std::string svg() const { return svg_ + "</svg>\n"; }

 private:
  std::string svg_;
};

}  // namespace peri
