#pragma once
#include <string>
#include <vector>

#include "peri/image/image.hpp"

namespace peri {

struct Series {
  std::string label;
  std::vector<Point> points;
};

struct ChartOptions {
  std::string x_label;
  std::string y_label;
  bool log_y = false;
  Size size = {900, 560};
};

/// Lines with axes, a grid and a legend. Points that the axes cannot show are left out.
[[nodiscard]] Image line_chart(const std::vector<Series>& series, const ChartOptions& options);

}  // namespace peri
