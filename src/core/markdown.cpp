#include "peri/core/markdown.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <format>

namespace peri {
namespace {

std::string markdown_cell(const Table::Cell& cell, int digits) {
  if (const auto* number = std::get_if<double>(&cell)) {
    const bool whole = *number == std::round(*number) && std::abs(*number) < 1e15;
    return whole ? std::format("{:.0f}", *number) : std::format("{:.{}g}", *number, digits);
  }
  if (!std::holds_alternative<std::string>(cell)) return "";
  const auto& text = std::get<std::string>(cell);
  const auto in_word = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (std::string_view("\\`*[]<>|&~$").find(text[i]) != std::string_view::npos ||
        (text[i] == '_' && !(in_word(i - 1) && in_word(i + 1))))
      escaped += '\\';
    escaped += static_cast<unsigned char>(text[i]) < ' ' ? ' ' : text[i];
  }
  return escaped;
}

}  // namespace

std::string to_markdown(const Table& table, int digits) {
  std::vector<std::vector<std::string>> lines(2);
  for (const auto& name : table.columns) lines[0].push_back(markdown_cell(name, digits));
  for (const auto& row : table.rows) {
    lines.emplace_back();
    for (const auto& cell : row) lines.back().push_back(markdown_cell(cell, digits));
  }
  std::vector<std::size_t> widths(table.columns.size(), 3);
  for (auto& line : lines) {
    line.resize(widths.size());
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  for (std::size_t i = 0; i < widths.size(); ++i) lines[1][i].assign(widths[i], '-');

  std::string text;
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      text += std::format("| {:{}} ", line[i], widths[i]);
    text += "|\n";
  }
  return text;
}

}  // namespace peri
