#include "peri/core/row_filter.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

namespace peri {

std::optional<double> typed_number(std::string_view text) {
  std::string digits(text);
  std::erase(digits, ' ');
  std::ranges::replace(digits, ',', '.');
  double value = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (failure != std::errc() || end != digits.data() + digits.size()) return {};
  return value;
}

RowFilter::RowFilter(const std::string& field, const std::string& condition) {
  const std::size_t start = std::min(condition.find_first_of("!=<>"), condition.size());
  const std::size_t end = std::min(condition.find_first_not_of("!=<>", start), condition.size());
  column_ = condition.substr(0, start);
  relation_ = condition.substr(start, end - start);
  const std::string rest = condition.substr(end);
  for (const auto value : std::views::split(rest, '|'))
    values_.emplace_back(value.begin(), value.end());
  if (values_.empty()) values_.emplace_back();
  const bool equality = relation_ == "=" || relation_ == "==" || relation_ == "!=";
  const bool order = relation_ == "<" || relation_ == "<=" || relation_ == ">" || relation_ == ">=";
  if (column_.empty() || !(equality || (order && typed_number(rest))))
    throw OptionError(field, "must be like NAME=A, NAME=A|B, NAME!=A or NAME<3", condition);
}

bool RowFilter::passes(const TableReader& table, std::size_t row, std::size_t column) const {
  if (relation_[0] == '=' || relation_[0] == '!') {
    const auto equals = [&](const auto& value) { return cell_equals(table, row, column, value); };
    return std::ranges::any_of(values_, equals) == (relation_[0] == '=');
  }
  if (table.missing(row, column)) return false;
  const double cell = table.number(row, column);
  const double limit = typed_number(values_[0]).value_or(0);
  return cell == limit ? relation_.ends_with('=') : (cell < limit) == (relation_[0] == '<');
}

std::vector<RowFilter> parse_filters(const std::string& field,
                                     const std::vector<std::string>& conditions) {
  std::vector<RowFilter> filters;
  filters.reserve(conditions.size());
  for (const std::string& condition : conditions) filters.emplace_back(field, condition);
  return filters;
}

RowTest::RowTest(const TableReader& table, const std::vector<RowFilter>& filters) : table_(&table) {
  for (const RowFilter& filter : filters)
    filters_.emplace_back(filter, table.column(filter.column()));
}

bool RowTest::operator()(std::size_t row) const {
  return std::ranges::all_of(filters_, [&](const auto& filter) {
    return filter.first.passes(*table_, row, filter.second);
  });
}

ColumnRoles parse_column_roles(const std::string& field, const std::vector<std::string>& pairs,
                               const std::set<std::string>& roles) {
  ColumnRoles names;
  for (const std::string& pair : pairs) {
    const std::size_t sign = pair.find('=');
    const auto role = std::ranges::find(roles, fold_name(pair.substr(0, sign)), fold_name);
    if (sign == std::string::npos || sign + 1 == pair.size() || role == roles.end()) {
      std::string known;
      for (const auto& name : roles) known += (known.empty() ? "" : ", ") + name;
      throw OptionError(field, "must be ROLE=NAME, with ROLE one of " + known, pair);
    }
    if (!names.emplace(*role, pair.substr(sign + 1)).second)
      throw OptionError(field, "names a role twice", *role);
  }
  return names;
}

bool cell_equals(const TableReader& table, std::size_t row, std::size_t column,
                 std::string_view value) {
  if (value.empty()) return table.missing(row, column);
  if (table.text(row, column) == value) return true;
  if (const auto number = typed_number(value)) return table.try_number(row, column) == number;
  return fold_name(table.text(row, column)) == fold_name(value);
}

}  // namespace peri
