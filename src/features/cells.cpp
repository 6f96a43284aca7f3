#include "features/cells.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace peri {
namespace {

constexpr double kLeastWeight = 1e-12;  // Smaller ones only make denormal products.

bool holds(const Box& box, int x, int y) {
  return x >= box.left && x < box.right && y >= box.top && y < box.bottom;
}

}  // namespace

Cells::Cells(std::span<const Window> windows, Box region, bool wrap)
    : size{region.size().width / kWidth, region.size().height / kHeight}, first_piece{0} {
  for (int y = 0; y < size.height; y += kBlockRows)
    for (int x = 0; x < size.width; x += kBlockColumns)
      blocks.push_back({Box{x, y, x + kBlockColumns, y + kBlockRows}.within(Box::of(size))});
  for (const Window& window : windows) {
    const Box span{(window.box.left - region.left) / kWidth,
                   (window.box.top - region.top) / kHeight,
                   divide_up(window.box.right - region.left, kWidth),
                   divide_up(window.box.bottom - region.top, kHeight)};
    const int first = static_cast<int>(cells.size());
    add_pieces(window, window_count(), region, span);
    link_cells(first, span, wrap);
    first_piece.push_back(static_cast<int>(pieces.size()));
  }
  for (Piece& piece : pieces) find_neighbors(piece);
}

void Cells::add_pieces(const Window& window, int index, Box region, Box span) {
  const double mass = window.mass();
  const auto add_cell = [&](Piece& piece, int x, int y) {
    std::array<float, kPixels> root{};
    float share = 0;
    for (int i = 0; i < kPixels; ++i) {
      const int px = region.left + x * kWidth + i % kWidth;
      const int py = region.top + y * kHeight + i / kWidth;
      const double weight = holds(window.box, px, py) ? window.at(px, py) / mass : 0;
      if (weight > kLeastWeight) root[i] = std::sqrt(static_cast<float>(weight));
      share += root[i] * root[i];
    }
    if (share == 0) return;
    cells.push_back({index, x, y});
    roots.resize(roots.size() + kPixels);
    std::ranges::copy(root, roots.end() - kPixels);
    piece.mass += share;
    ++piece.last;
  };
  for (int row = span.top / kBlockRows; row * kBlockRows < span.bottom; ++row) {
    for (int column = span.left / kBlockColumns; column * kBlockColumns < span.right; ++column) {
      Block& block = blocks[row * divide_up(size.width, kBlockColumns) + column];
      const Box shared = block.box.within(span);
      Piece piece{index, static_cast<int>(cells.size()), static_cast<int>(cells.size())};
      for (int y = shared.top; y < shared.bottom; ++y)
        for (int x = shared.left; x < shared.right; ++x) add_cell(piece, x, y);
      if (piece.first == piece.last) continue;
      block.pieces.push_back(static_cast<int>(pieces.size()));
      pieces.push_back(piece);
    }
  }
}

void Cells::link_cells(int first, Box span, bool wrap) {
  std::vector<int> map(span.size().area(), -1);
  const auto at = [&](int x, int y) -> int& {
    return map[(y - span.top) * span.size().width + x - span.left];
  };
  for (int i = first; i < std::ssize(cells); ++i) at(cells[i].x, cells[i].y) = i;
  for (Cell& cell : std::span(cells).subspan(first)) {
    for (int i = 0; i < 9; ++i) {
      int x = cell.x + i % 3 - 1, y = cell.y + i / 3 - 1;
      if (wrap) x = (x + size.width) % size.width, y = (y + size.height) % size.height;
      cell.around[i] = holds(span, x, y) ? at(x, y) : -1;
    }
  }
}

void Cells::find_neighbors(Piece& piece) const {
  std::array<std::array<bool, kBlockColumns + 2>, kBlockRows + 2> seen{};
  const auto own = std::span(cells).subspan(piece.first, piece.last - piece.first);
  for (const Cell& cell : own) seen[cell.y % kBlockRows + 1][cell.x % kBlockColumns + 1] = true;
  for (const Cell& cell : own) {
    for (int i = 0; i < 9; ++i) {
      const Neighbor next{cell.around[i], cell.x % kBlockColumns + i % 3 - 1,
                          cell.y % kBlockRows + i / 3 - 1};
      if (!std::exchange(seen[next.y + 1][next.x + 1], true))
        (next.cell < 0 ? piece.blank : piece.halo).push_back(next);
    }
  }
}

}  // namespace peri
