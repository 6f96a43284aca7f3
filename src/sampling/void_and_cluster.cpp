// Ulichney (1993), "The void-and-cluster method for dither array generation". His Gaussian has a
// fixed sigma of 1.5, which cannot see across the gaps of a sparse pattern. Ours widens with the
// spacing of the minority pixels, to the 5 that Surace et al. use at 0.7%.
#include "sampling/void_and_cluster.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <queue>
#include <utility>

#include "peri/core/rng.hpp"
#include "peri/sampling/ranks.hpp"

namespace peri {
namespace {

constexpr int kSide = RankMap::kSide;
constexpr int kCount = RankMap::kCount;
constexpr int kFirstSamples = 256;
using Pattern = std::vector<std::uint8_t>;

/// How crowded each pixel of the torus is by the set pixels of a pattern, up to a constant. It is
/// in integers so that every machine makes the same choices.
class Crowding {
 public:
  static constexpr int kTaken = 1 << 29;  ///< Added at set pixels, so the least is a void.

  Crowding(const Pattern& pattern, Rng& rng) : energy_(kCount) {
    const int set = std::ranges::count(pattern, 1);
    const double spacing = std::sqrt(1.0 * kCount / std::max(1, std::min(set, kCount - set)));
    const double sigma = std::max(1.5, 0.42 * spacing);
    radius_ = std::min(kSide / 2 - 1, static_cast<int>(3.5 * sigma));
    for (int y = -radius_; y <= radius_; ++y)
      for (int x = -radius_; x <= radius_; ++x)
        kernel_.push_back(
            static_cast<int>(0x1p22 * std::exp(-(x * x + y * y) / (2 * sigma * sigma))));

    const bool few_set = set <= kCount / 2;
    for (int i = 0; i < kCount; ++i) {
      energy_[i] += rng.below(256) + kTaken * pattern[i];  // The noise breaks ties.
      if ((pattern[i] != 0) == few_set) few_set ? spread(i, std::plus()) : spread(i, std::minus());
    }
  }

  int operator[](int pixel) const { return energy_[pixel]; }
  int largest_void() const {
    return std::ranges::find(energy_, std::ranges::min(energy_)) - energy_.begin();
  }

  void add(int pixel) {
    spread(pixel, std::plus());
    energy_[pixel] += kTaken;
  }
  void remove(int pixel) {
    spread(pixel, std::minus());
    energy_[pixel] -= kTaken;
  }

 private:
  template <class Operation>
  void spread(int pixel, Operation operation) {
    const int side = 2 * radius_ + 1;
    const int left = (pixel - radius_ + kSide) % kSide;
    const int unwrapped = std::min(side, kSide - left);
    for (int j = 0; j < side; ++j) {
      int* row = &energy_[(pixel / kSide - radius_ + j + kSide) % kSide * kSide];
      const int* weights = &kernel_[j * side];
      std::transform(row + left, row + left + unwrapped, weights, row + left, operation);
      std::transform(row, row + side - unwrapped, weights + unwrapped, row, operation);
    }
  }

  int radius_;
  std::vector<int> kernel_;
  std::vector<int> energy_;
};

/// Random samples, with the tightest cluster moved to the largest void until that is where it was.
Pattern first_pattern(Rng& rng) {
  Pattern pattern(kCount, 0);
  std::vector<int> samples;
  while (samples.size() < kFirstSamples)
    if (const int pixel = rng.below(kCount); !std::exchange(pattern[pixel], 1))
      samples.push_back(pixel);
  Crowding crowding(pattern, rng);
  for (bool moved = true; moved;) {
    int& sample =
        *std::ranges::max_element(samples, {}, [&](int pixel) { return crowding[pixel]; });
    crowding.remove(sample);
    pattern[sample] = 0;
    const int target = crowding.largest_void();
    moved = crowding[target] < crowding[sample];
    if (moved) sample = target;
    crowding.add(sample);
    pattern[sample] = 1;
  }
  return pattern;
}

/// Sets the largest void `count` times, and appends those pixels to `order`.
void fill_voids(Pattern& pattern, int count, Rng& rng, std::vector<int>& order) {
  constexpr int kBlock = 8;
  Crowding crowding(pattern, rng);
  // A block's emptiest pixel, as its crowding and then its index in one number.
  const auto emptiest = [&](int pixel) {
    const int corner = pixel / kSide / kBlock * kBlock * kSide + pixel % kSide / kBlock * kBlock;
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (int row = corner; row < corner + kBlock * kSide; row += kSide)
      for (int i = row; i < row + kBlock; ++i)
        least = std::min(least, std::int64_t{crowding[i]} * kCount + i);
    return least;
  };
  // Crowding only grows, so an entry that is still right when it comes to the top is the least.
  std::priority_queue<std::int64_t, std::vector<std::int64_t>, std::greater<>> blocks;
  for (int y = 0; y < kSide; y += kBlock)
    for (int x = 0; x < kSide; x += kBlock) blocks.push(emptiest(y * kSide + x));
  while (count > 0) {
    const std::int64_t top = blocks.top();
    const int pixel = static_cast<int>(top & (kCount - 1));
    blocks.pop();
    if (top == std::int64_t{crowding[pixel]} * kCount + pixel) {
      crowding.add(pixel);
      pattern[pixel] = 1;
      order.push_back(pixel);
      --count;
    }
    blocks.push(emptiest(pixel));
  }
}

/// The clear pixels in the order that fills the largest void first. The Gaussian is fitted anew
/// whenever the minority has about doubled or halved.
std::vector<int> filling_order(Pattern pattern, Rng& rng) {
  std::vector<int> order;
  for (int set = std::ranges::count(pattern, 1); set < kCount;) {
    const int clear = kCount - set;
    const int count = set < clear ? set : clear <= 8 ? clear : clear / 2;
    fill_voids(pattern, count, rng, order);
    set += count;
  }
  return order;
}

}  // namespace

std::vector<std::uint16_t> void_and_cluster(std::uint64_t seed) {
  Rng rng(seed);
  Pattern pattern = first_pattern(rng);
  std::vector<std::uint16_t> ranks(kCount);
  int rank = kFirstSamples;
  for (const int pixel : filling_order(pattern, rng)) ranks[pixel] = rank++;
  // A pattern's tightest cluster is its complement's largest void.
  for (auto& pixel : pattern) pixel ^= 1;
  rank = kFirstSamples;
  for (const int pixel : filling_order(pattern, rng)) ranks[pixel] = --rank;
  return ranks;
}

}  // namespace peri
