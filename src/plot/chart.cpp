#include "peri/plot/chart.hpp"

#include <cmath>
#include <set>

#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/image/io.hpp"
#include "plot/axis.hpp"
#include "plot/pen.hpp"

namespace peri {
namespace {

constexpr std::size_t kMostCharts = 100;
constexpr double kLineHeight = 26;
constexpr double kSwatch = 30;  // The width of a legend's sample.

bool has_bars(const Series& series) {
  return series.stroke == Stroke::kBars || series.stroke == Stroke::kPaleBars;
}

/// Draws one chart with its top-left corner at `origin`.
class ChartPainter {
 public:
  ChartPainter(const Chart& chart, Pen& pen, Point origin)
      : chart_(chart),
        options_(chart.options),
        pen_(pen),
        left_(origin.x + 92),
        right_(origin.x + options_.size.width - 30),
        top_(origin.y + 16),
        bottom_(origin.y + options_.size.height - 64),
        across_(options_.categories.empty()
                    ? Axis(values(&Point::x), options_.log_x, options_.size.width / 100)
                    : Axis(options_.categories)),
        up_(values(&Point::y), options_.log_y, options_.size.height / 60) {}

  void paint() {
    if (!options_.title.empty()) {
      pen_.text(options_.title, {(left_ + right_) / 2, top_ + 4}, {Align::kCenter, right_ - left_});
      top_ += kLineHeight;
    }
    paint_legend();
    paint_axes();
    for (std::size_t i = 0; i < chart_.series.size(); ++i) paint_series(i);
    if (options_.y_rule) {
      const double y = place({0, *options_.y_rule}).y;
      pen_.dashes({{left_, y}, {right_, y}}, cv::Scalar::all(90), 1);
    }
  }

 private:
  /// What one axis must hold.
  std::vector<double> values(double Point::* coordinate) const {
    const bool up = coordinate == &Point::y;
    std::vector<double> all = up ? options_.y_shown : std::vector<double>();
    if (up && options_.y_rule) all.push_back(*options_.y_rule);
    for (const Series& series : chart_.series) {
      for (const Point& point : series.points)
        if (std::isfinite(point.x + point.y)) all.push_back(point.*coordinate);
      if (!up) continue;
      if (has_bars(series)) all.push_back(0);
      for (const auto& [low, high] : series.errors) all.insert(all.end(), {low, high});
    }
    return all;
  }

  /// Not by std::lerp, which may turn NaN into one of the ends.
  Point place(Point value) const {
    return {left_ + (right_ - left_) * across_.share(value.x),
            bottom_ + (top_ - bottom_) * up_.share(value.y)};
  }

  cv::Scalar color(std::size_t index) const {
    const Series& series = chart_.series[index];
    const cv::Scalar full = Canvas::color(series.color.value_or(index));
    return series.stroke == Stroke::kPaleBars ? full * 0.4 + cv::Scalar::all(0.6 * 255) : full;
  }

  /// Above the axes, where it hides no data. It takes at most half of the height.
  void paint_legend() {
    const double lowest = (top_ + bottom_) / 2;
    double x = left_;
    for (std::size_t i = 0; i < chart_.series.size(); ++i) {
      const Series& series = chart_.series[i];
      if (series.label.empty()) continue;
      const double room = right_ - left_ - kSwatch - 8;
      const double width = std::min(room, Pen::width_of(series.label));
      if (x > left_ && x - left_ + width > room) {
        if (top_ > lowest) break;
        x = left_;
        top_ += kLineHeight;
      }
      const double y = top_ + 4;
      if (has_bars(series)) pen_.box({x + 8, y - 8}, {x + kSwatch, y + 8}, color(i));
      stroke(i, {{x, y}, {x + kSwatch, y}}, {{x + kSwatch / 2, y}});
      pen_.text(series.label, {x + kSwatch + 8, y}, {Align::kLeft, width});
      x += kSwatch + width + 28;
    }
    if (x > left_) top_ += kLineHeight;
  }

  void paint_axes() {
    const cv::Scalar grid = cv::Scalar::all(225);
    const double room = (right_ - left_) / static_cast<double>(across_.ticks().size());
    for (const auto& [value, label] : across_.ticks()) {
      const double x = place({value, 1}).x;
      if (options_.categories.empty()) pen_.line({{x, top_}, {x, bottom_}}, grid, 1);
      pen_.text(label, {x, bottom_ + 18}, {Align::kCenter, room * 0.95});
    }
    for (const auto& [value, label] : up_.ticks()) {
      const double y = place({1, value}).y;
      pen_.line({{left_, y}, {right_, y}}, grid, 1);
      pen_.text(label, {left_ - 8, y}, {Align::kRight, 54});
    }
    pen_.line({{left_, top_}, {left_, bottom_}, {right_, bottom_}}, cv::Scalar::all(30), 1);
    pen_.text(options_.x_label, {(left_ + right_) / 2, bottom_ + 46},
              {Align::kCenter, right_ - left_});
    pen_.text(options_.y_label, {left_ - 76, (top_ + bottom_) / 2},
              {.max_width = bottom_ - top_, .upward = true});
  }

  /// Bars of one colour share a slot in their category: the pale one stands to the left.
  Extent bar_extent(std::size_t index) const {
    std::set<std::pair<std::size_t, bool>> slots;
    const auto slot_of = [&](std::size_t i) {
      return std::pair(chart_.series[i].color.value_or(i),
                       chart_.series[i].stroke == Stroke::kBars);
    };
    for (std::size_t i = 0; i < chart_.series.size(); ++i)
      if (has_bars(chart_.series[i])) slots.insert(slot_of(i));
    const double group = 0.8 * (right_ - left_) / static_cast<double>(across_.ticks().size());
    const double width = group / static_cast<double>(slots.size());
    const auto slot = std::distance(slots.begin(), slots.find(slot_of(index)));
    const double low = width * static_cast<double>(slot) - group / 2;
    return {low, low + width * 0.92};
  }

  void paint_series(std::size_t index) {
    const Series& series = chart_.series[index];
    std::vector<Point> path;
    for (std::size_t i = 0; i < series.points.size(); ++i) {
      Point point = place(series.points[i]);
      if (!std::isfinite(point.x + point.y)) continue;
      if (has_bars(series)) {
        const auto [low, high] = bar_extent(index);
        const double foot = options_.log_y ? bottom_ : place({1, 0}).y;
        pen_.box({point.x + low, foot}, {point.x + high, point.y}, color(index));
        point.x += (low + high) / 2;
      }
      if (i < series.errors.size())
        paint_error(point.x, series.errors[i],
                    has_bars(series) ? cv::Scalar::all(30) : color(index));
      path.push_back(point);
    }
    if (!path.empty()) stroke(index, path, path);
  }

  void paint_error(double x, Extent error, const cv::Scalar& ink) {
    const double low = place({1, error.low}).y;
    const double high = place({1, error.high}).y;
    if (!std::isfinite(low + high)) return;
    pen_.line({{x - 4, low}, {x + 4, low}, {x, low}, {x, high}, {x - 4, high}, {x + 4, high}}, ink,
              1);
  }

  void stroke(std::size_t index, const std::vector<Point>& path, const std::vector<Point>& dots) {
    const Stroke kind = chart_.series[index].stroke;
    if (kind == Stroke::kLine || kind == Stroke::kLineAndDots) pen_.line(path, color(index), 2);
    if (kind == Stroke::kDashed) pen_.dashes(path, color(index), 2);
    if (kind != Stroke::kDots && kind != Stroke::kLineAndDots) return;
    for (const Point& dot : dots) pen_.dot(dot, dots.size() > 40 ? 2.5 : 4, color(index));
  }

  const Chart& chart_;
  const ChartOptions& options_;
  Pen& pen_;
  double left_;
  double right_;
  double top_;
  double bottom_;
  Axis across_;
  Axis up_;
};

Size figure_size(const Figure& figure) {
  if (figure.charts.empty() || figure.columns < 1) throw UsageError("a figure needs a chart");
  const Size each = figure.charts.front().options.size;
  if (each.width < 200 || each.height < 200) throw UsageError("a chart needs 200x200 pixels");
  if (figure.charts.size() > kMostCharts)
    throw Error(
        std::format("a figure's limit is {} charts (got {})", kMostCharts, figure.charts.size()));
  const int count = static_cast<int>(figure.charts.size());
  return {each.width * std::min(count, figure.columns),
          each.height * divide_up(count, figure.columns)};
}

void paint_figure(const Figure& figure, Pen& pen) {
  const Size each = figure.charts.front().options.size;
  for (int i = 0; const Chart& chart : figure.charts) {
    if (chart.options.size != each) throw UsageError("a figure's charts must have one size");
    const auto [row, column] = std::div(i++, figure.columns);
    ChartPainter(chart, pen, {1.0 * column * each.width, 1.0 * row * each.height}).paint();
  }
}

Image figure_image(const Figure& figure, int zoom) {
  ImagePen pen(figure_size(figure), zoom);
  paint_figure(figure, pen);
  return pen.image();
}

}  // namespace

Image line_chart(const std::vector<Series>& series, const ChartOptions& options) {
  return figure_image({{{series, options}}}, 1);
}

std::string to_svg(const Figure& figure) {
  SvgPen pen(figure_size(figure));
  paint_figure(figure, pen);
  return pen.svg();
}

void check_figure_extension(const std::filesystem::path& path) {
  if (extension_of(path) != ".svg" && !has_image_extension(path))
    throw UsageError(
        std::format("cannot draw {}: a plot is .svg, or an image such as .png", path.string()));
}

void write_figure(const std::filesystem::path& path, const Figure& figure) {
  check_figure_extension(path);
  if (extension_of(path) == ".svg") {
    write_atomically(path, to_svg(figure));
  } else {
    write_image(path, figure_image(figure, 2));
  }
}

}  // namespace peri
