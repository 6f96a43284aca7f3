#pragma once
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "peri/core/error.hpp"

namespace peri {

inline constexpr std::size_t kMaxTableBytes = std::size_t{1} << 30;

/// A name as tables compare it: in lower case, without spaces, hyphens and underscores.
std::string fold_name(std::string_view name);

/// Whether a cell is empty or says so: NA, NaN, None, null and the like.
bool means_missing(std::string_view cell);

/// A table's file in UTF-8, from that or UTF-16. Throws Error if it is not text, or too large.
std::string read_table_text(const std::filesystem::path& path);

/// A table as spreadsheets and experiment software save it: UTF-8 or UTF-16, with commas,
/// semicolons or tabs, and decimal points or commas. Empty rows and repeated headers are skipped.
/// Rows and columns are indexed from 0, and errors count rows as a spreadsheet shows them.
class TableReader {
 public:
  /// The header is the first of the top 100 rows that names one of the `expected` columns, so a
  /// title may stand above it. Throws Error if there is none, or no row below it.
  TableReader(const std::filesystem::path& path, const std::vector<std::string>& expected);
  /// The same for text that has been read. `wanted` follows "has no column" in the error.
  TableReader(const std::filesystem::path& path, std::string_view text,
              const std::function<bool(const std::string&)>& is_expected,
              const std::string& wanted);
  /// For a format with these columns in this order. If no header names the first, the table starts
  /// at the first row that holds a number.
  static TableReader with_optional_header(const std::filesystem::path& path,
                                          const std::vector<std::string>& columns);
  /// An empty table for `add_row` to fill, from a file that is laid out in another way.
  static TableReader with_columns(std::filesystem::path path, std::vector<std::string> columns);
  /// `number` is the row's in the file, from 1.
  void add_row(std::uint32_t number, const std::vector<std::string>& cells);

  const std::filesystem::path& path() const { return path_; }
  const std::vector<std::string>& columns() const { return columns_; }  ///< As written.
  std::size_t rows() const { return rows_.size(); }

  /// The column of exactly that name, or else of the same `fold_name`. Throws if there are two.
  std::optional<std::size_t> find(std::string_view name) const;
  /// The same, but throws Error if there is none.
  std::size_t column(std::string_view name) const;

  /// Without its quotes, the spaces round it, and the apostrophe that disarms a formula.
  std::string_view text(std::size_t row, std::size_t column) const;
  bool missing(std::size_t row, std::size_t column) const {
    return means_missing(text(row, column));
  }
  /// Empty if the cell holds no number; "inf" is one. Throws Error where a comma or a point may
  /// group thousands, as in "1,250" among numbers with decimal points.
  std::optional<double> try_number(std::size_t row, std::size_t column) const;
  /// Throws Error unless the cell holds a finite number from `low` to `high`.
  double number(std::size_t row, std::size_t column, double low = -1e300,
                double high = 1e300) const;

  /// Names the file, row, column and value. `problem` reads like "must be a whole number".
  Error error(std::size_t row, std::size_t column, const std::string& problem) const;

 private:
  struct Row {
    std::uint32_t number;  ///< In the file, from 1.
    std::uint32_t first;   ///< Index in `ends_`.
    std::uint32_t count;
  };

  TableReader() = default;
  void read_rows(std::string_view text, std::uint32_t header_row);

  std::filesystem::path path_;
  std::vector<std::string> columns_;
  std::vector<Row> rows_;
  std::string cells_;                      ///< The text of all cells, end to end.
  std::vector<std::uint32_t> ends_ = {0};  ///< Of each cell in `cells_`, after a leading 0.
  char delimiter_ = ',';
  bool decimal_points_ = false;  ///< Whether some number surely has one.
  bool decimal_commas_ = false;
};

}  // namespace peri
