#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace peri {

inline constexpr std::string_view kNoBreakSpace = "\u00a0";

/// Splits text into rows of cells, after RFC 4180. Lines may end in CR, LF or both. A quote ends a
/// cell only before a delimiter or a line's end, since PsychoPy does not double inner quotes.
class RecordSplitter {
 public:
  RecordSplitter(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  /// Reads a row's cells, trimmed and without the empty ones at its end. False after the last row.
  bool next(std::vector<std::string>& cells);
  std::uint32_t row() const { return row_; }   ///< Of the last one read, from 1.
  bool unclosed() const { return unclosed_; }  ///< Whether the text ended inside quotes.

 private:
  std::string quoted();
  bool ends_cell(char letter) const {
    return letter == delimiter_ || letter == '\r' || letter == '\n';
  }

  std::string_view rest_;
  char delimiter_;
  std::uint32_t row_ = 0;
  bool unclosed_ = false;
};

}  // namespace peri
