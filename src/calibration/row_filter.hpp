#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "peri/core/table_reader.hpp"

namespace peri {

/// A condition on one column, as in TrialOptions::where.
class RowFilter {
 public:
  explicit RowFilter(const std::string& condition);  ///< Throws OptionError for "where".

  const std::string& column() const { return column_; }
  bool passes(const TableReader& table, std::size_t row, std::size_t column) const;

 private:
  std::string column_;
  std::string relation_;
  std::vector<std::string> values_;
};

std::string lower_case(std::string_view text);

/// Compares as numbers if both are, and otherwise as `fold_name` does. An empty `value` equals any
/// missing cell.
bool cell_equals(const TableReader& table, std::size_t row, std::size_t column,
                 std::string_view value);

}  // namespace peri
