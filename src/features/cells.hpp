#pragma once
#include <array>
#include <span>
#include <vector>

#include "peri/core/buffer.hpp"
#include "peri/pooling/windows.hpp"

namespace peri {

/// The windows of one level, cut along a grid of 8x4-pixel cells, so that pooling is a flat loop
/// over whole vectors. Blocks of cells are the units of parallel work: each fits the cache, and
/// owns its part of a gradient, so results do not depend on the number of threads.
struct Cells {
  static constexpr int kWidth = 8, kHeight = 4, kPixels = kWidth * kHeight;
  static constexpr int kBlockColumns = 8, kBlockRows = 8;

  /// Where a window has weight. Its place is counted in cells.
  struct Cell {
    int window = 0, x = 0, y = 0;
    std::array<int, 9>
        around{};  ///< The window's 3x3 cells here, row by row; -1 where it has none.
  };
  /// A cell next to a piece, at a place counted from the block's corner.
  struct Neighbor {
    int cell = 0, x = 0, y = 0;
  };
  /// What one window has in one block: cells [first, last).
  struct Piece {
    int window = 0, first = 0, last = 0;
    float mass = 0;               ///< Its share of the window's weight.
    std::vector<Neighbor> halo;   ///< The window's cells in other blocks.
    std::vector<Neighbor> blank;  ///< Places where the window has no cell.
  };
  struct Block {
    Box box;  ///< In cells.
    std::vector<int> pieces;
  };

  /// `region` holds every window and is made of whole cells. With `wrap`, its opposite edges meet.
  Cells(std::span<const Window> windows, Box region, bool wrap);

  int window_count() const { return static_cast<int>(first_piece.size()) - 1; }
  const float* root(int cell) const { return roots.data() + std::size_t{kPixels} * cell; }

  Size size;  ///< Of the region, in cells.
  std::vector<Cell> cells;
  Buffer<float> roots;  ///< [cell][row][8]: square roots of weights that sum to 1 in each window.
  std::vector<Piece> pieces;
  std::vector<int> first_piece;  ///< For each window, and then the number of pieces.
  std::vector<Block> blocks;

 private:
  void add_pieces(const Window& window, int index, Box region, Box span);
  void link_cells(int first, Box span, bool wrap);
  void find_neighbors(Piece& piece) const;
};

}  // namespace peri
