#pragma once
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "peri/core/table_reader.hpp"

namespace peri {

/// A condition on one column, such as "NAME=A", "NAME=A|B", "NAME!=A" or "NAME<3".
class RowFilter {
 public:
  /// Throws OptionError for `field`.
  RowFilter(const std::string& field, const std::string& condition);

  const std::string& column() const { return column_; }
  bool passes(const TableReader& table, std::size_t row, std::size_t column) const;

 private:
  std::string column_;
  std::string relation_;
  std::vector<std::string> values_;
};

std::vector<RowFilter> parse_filters(const std::string& field,
                                     const std::vector<std::string>& conditions);

/// Whether a row of one table passes all of some filters.
class RowTest {
 public:
  /// Throws Error if the table lacks one of their columns.
  RowTest(const TableReader& table, const std::vector<RowFilter>& filters);
  bool operator()(std::size_t row) const;

 private:
  const TableReader* table_;
  std::vector<std::pair<RowFilter, std::size_t>> filters_;  ///< Each with its column.
};

using ColumnRoles = std::map<std::string, std::string>;  ///< Names of columns, by role.

/// Reads pairs such as "ROLE=NAME". Throws OptionError for `field`.
ColumnRoles parse_column_roles(const std::string& field, const std::vector<std::string>& pairs,
                               const std::set<std::string>& roles);

/// With a decimal point or comma. Empty if the text is no number.
std::optional<double> typed_number(std::string_view text);

/// Compares as numbers if both are, and otherwise as `fold_name` does. An empty `value` equals any
/// missing cell.
bool cell_equals(const TableReader& table, std::size_t row, std::size_t column,
                 std::string_view value);

}  // namespace peri
