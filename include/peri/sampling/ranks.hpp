#pragma once
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "peri/image/mask.hpp"

namespace peri {

/// Ulichney's void-and-cluster array: an order of the pixels of a tile, which repeats without a
/// seam. The first n of them are blue noise for every n, so a sparser mask is part of a denser one.
class RankMap {
 public:
  static constexpr int kSide = 256;
  static constexpr int kCount = kSide * kSide;

  explicit RankMap(std::uint64_t seed);

  /// From 0 to kCount - 1, for any x, y >= 0.
  int rank(int x, int y) const { return ranks_[y % kSide * kSide + x % kSide]; }
  /// The same pattern, starting from (x, y).
  RankMap shifted(int x, int y) const;

  /// Exactly round(percent / 100 x pixels) samples.
  Mask uniform(Size size, double percent) const;
  /// `density(y, shares)` gives each pixel of a row its share of samples, from 0 to 1.
  Mask varying(Size size, const std::function<void(int, std::span<float>)>& density) const;

 private:
  std::vector<std::uint16_t> ranks_;
};

}  // namespace peri
