#include "peri/core/table.hpp"

#include <format>

namespace peri {
namespace {

std::string field(const Table::Cell& cell) {
  if (const auto* number = std::get_if<double>(&cell)) return std::format("{:.9g}", *number);
  if (!std::holds_alternative<std::string>(cell)) return "";
  std::string text = std::get<std::string>(cell);
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

void Table::prepend(const std::string& column, const Cell& value) {
  columns.insert(columns.begin(), column);
  for (auto& row : rows) row.insert(row.begin(), value);
}

std::string Table::to_csv() const {
  std::string csv;
  const auto add_line = [&](const auto& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) csv += (i ? "," : "") + field(cells[i]);
    csv += '\n';
  };
  add_line(columns);
  for (const auto& row : rows) add_line(row);
  return csv;
}

}  // namespace peri
