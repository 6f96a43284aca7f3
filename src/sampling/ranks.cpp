#include "peri/sampling/ranks.hpp"

#include <algorithm>
#include <cmath>

#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"
#include "sampling/void_and_cluster.hpp"

namespace peri {

RankMap::RankMap(std::uint64_t seed) : ranks_(void_and_cluster(seed)) {}

RankMap RankMap::shifted(int x, int y) const {
  RankMap result = *this;
  for (int row = 0; row < kSide; ++row) {
    const auto* source = &ranks_[(row + y) % kSide * kSide];
    std::rotate_copy(source, source + x % kSide, source + kSide, &result.ranks_[row * kSide]);
  }
  return result;
}

Mask RankMap::uniform(Size size, double percent) const {
  check_range("rate", percent, 0, 100);
  // Find the rank at which the count is reached. Only some of its copies may be needed.
  std::vector<int> copies(kCount, 0);
  for (int y = 0; y < std::min(size.height, kSide); ++y)
    for (int x = 0; x < std::min(size.width, kSide); ++x)
      copies[rank(x, y)] = divide_up(size.width - x, kSide) * divide_up(size.height - y, kSide);
  std::int64_t missing = std::llround(percent * static_cast<double>(size.area()) / 100);
  int threshold = 0;
  while (threshold < kCount && copies[threshold] <= missing) missing -= copies[threshold++];

  const float share = static_cast<float>(threshold) / kCount;
  Mask mask =
      varying(size, [&](int, std::span<float> shares) { std::ranges::fill(shares, share); });
  if (missing == 0) return mask;
  const int pixel = std::ranges::find(ranks_, threshold) - ranks_.begin();
  const int across = divide_up(size.width - pixel % kSide, kSide);
  for (std::int64_t i = 0; i < missing; ++i) {
    const int copy = static_cast<int>(i * copies[threshold] / missing);  // Spread over the image.
    mask.set(pixel % kSide + copy % across * kSide, pixel / kSide + copy / across * kSide);
  }
  return mask;
}

Mask RankMap::varying(Size size, const std::function<void(int, std::span<float>)>& density) const {
  Mask mask(size);
  parallel_bands(size.height, 64, [&](int first, int last) {
    std::vector<float> shares(size.width);
    for (int y = first; y < last; ++y) {
      density(y, shares);
      const std::uint16_t* ranks = &ranks_[y % kSide * kSide];
      for (int left = 0; left < size.width; left += kSide)
        std::transform(ranks, ranks + std::min(kSide, size.width - left), &shares[left],
                       mask.row(y) + left,
                       [](float rank, float share) { return rank + 0.5f < share * kCount; });
    }
  });
  return mask;
}

}  // namespace peri
