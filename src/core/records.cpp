#include "core/records.hpp"

#include <algorithm>
#include <array>

namespace peri {
namespace {

/// A byte-order mark counts as a space: files that were joined have one at each seam.
constexpr std::array<std::string_view, 3> kPaddings = {" ", kNoBreakSpace, "\ufeff"};

std::string_view without_leading_space(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const auto padding : kPaddings)
      if (text.starts_with(padding)) text.remove_prefix(padding.size());
  }
  return text;
}

std::string trimmed(std::string_view text) {
  text = without_leading_space(text);
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const auto padding : kPaddings)
      if (text.ends_with(padding)) text.remove_suffix(padding.size());
  }
  return std::string(text);
}

}  // namespace

std::string RecordSplitter::quoted() {
  std::string cell;
  rest_.remove_prefix(1);
  for (std::size_t quote = 0; (quote = rest_.find('"')) != std::string_view::npos; cell += '"') {
    cell += rest_.substr(0, quote);
    rest_.remove_prefix(quote + 1);
    if (const auto after = without_leading_space(rest_); after.empty() || ends_cell(after[0])) {
      rest_ = after;
      return cell;
    }
    if (rest_.starts_with('"')) rest_.remove_prefix(1);
  }
  unclosed_ = true;
  rest_ = {};
  return cell;
}

bool RecordSplitter::next(std::vector<std::string>& cells) {
  if (rest_.empty()) return false;
  ++row_;
  cells.clear();
  while (true) {
    rest_ = without_leading_space(rest_);
    if (rest_.starts_with('"')) {
      cells.push_back(trimmed(quoted()));
    } else {
      const auto length =
          std::ranges::find_if(rest_, [&](char letter) { return ends_cell(letter); }) -
          rest_.begin();
      cells.push_back(trimmed(rest_.substr(0, length)));
      rest_.remove_prefix(length);
    }
    if (!rest_.starts_with(delimiter_)) break;
    rest_.remove_prefix(1);
  }
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return true;
}

}  // namespace peri
