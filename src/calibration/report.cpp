#include <algorithm>
#include <cmath>

#include "calibration/document.hpp"
#include "calibration/report_parts.hpp"

namespace peri {

Table table_of(const std::vector<Json>& rows) {
  Table table;
  for (const Json& row : rows)
    for (const auto& [key, value] : row.items())
      if (value.is_primitive() && std::ranges::count(table.columns, key) == 0)
        table.columns.push_back(key);
  for (const Json& row : rows) {
    auto& cells = table.rows.emplace_back();
    for (const std::string& key : table.columns) {
      const Json value = row.value(key, Json());
      Table::Cell& cell = cells.emplace_back();
      if (value.is_string()) cell = value.get<std::string>();
      if (value.is_boolean()) cell = to_text(value);
      if (value.is_number() && !std::isnan(value.get<double>())) cell = value.get<double>();
    }
  }
  return table;
}

Json number_or_null(std::optional<double> value) {
  return value && std::isfinite(*value) ? Json(*value) : Json();
}

std::vector<Point> trace(const std::function<double(double)>& curve, double low, double high,
                         bool logarithmic) {
  std::vector<Point> points(121);
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(points.size() - 1);
    const double x = logarithmic ? low * std::pow(high / low, share) : std::lerp(low, high, share);
    points[i] = {x, curve(x)};
  }
  return points;
}

Table Report::summary() const { return table_of(results); }

void Report::save(const std::filesystem::path& path, const Json& source) const {
  write_document(path, "results", {{"results", results}, {"source", source}});
}

}  // namespace peri
