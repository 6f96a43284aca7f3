#pragma once
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "peri/image/image.hpp"

namespace peri {

enum class Stroke { kLine, kDashed, kDots, kLineAndDots, kBars, kPaleBars };

struct Extent {
  double low = 0;
  double high = 0;
};

struct Series {
  std::string label;  ///< Without one it stays out of the legend.
  std::vector<Point> points;
  Stroke stroke = Stroke::kLine;
  std::vector<Extent> errors;        ///< An error bar for each point, or none.
  std::optional<std::size_t> color;  ///< By default its place in the list.
};

struct ChartOptions {
  std::string x_label;
  std::string y_label;
  bool log_y = false;
  Size size = {900, 560};
  std::string title;
  bool log_x = false;
  std::vector<std::string> categories;  ///< Names for x = 0, 1, ..., as bars need.
  std::vector<double> y_shown;          ///< The axis holds these, whatever the data.
  std::optional<double> y_rule;         ///< A dashed line across, such as chance.
};

/// Axes, a grid, the series and a legend. Points that the axes cannot show are left out.
struct Chart {
  std::vector<Series> series;
  ChartOptions options;
};

/// Up to 100 charts of one size, row by row.
struct Figure {
  std::vector<Chart> charts;
  int columns = 1;
};

[[nodiscard]] Image line_chart(const std::vector<Series>& series, const ChartOptions& options);

/// Its text stays text, in any script, so it suits a paper or a web page.
[[nodiscard]] std::string to_svg(const Figure& figure);

/// Throws UsageError unless the extension is .svg or an image's.
void check_figure_extension(const std::filesystem::path& path);
/// As SVG, or as an image at twice the charts' size, whose labels are limited to ASCII.
void write_figure(const std::filesystem::path& path, const Figure& figure);

}  // namespace peri
