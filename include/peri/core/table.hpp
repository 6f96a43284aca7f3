#pragma once
#include <string>
#include <variant>
#include <vector>

namespace peri {

/// Rows under named columns, for writing as CSV.
struct Table {
  using Cell = std::variant<std::monostate, double, std::string>;  ///< Empty, number or text.
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;

  /// Puts a column of one value before the others.
  void prepend(const std::string& column, const Cell& value);

  /// RFC 4180 in any locale. Text that a spreadsheet would run as a formula gets a leading
  /// apostrophe.
  std::string to_csv() const;
};

}  // namespace peri
