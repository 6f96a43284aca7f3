#include "features/fft_plan.hpp"

#include <bit>
#include <numbers>

#include "peri/core/error.hpp"
#include "peri/core/geometry.hpp"

namespace peri {
namespace {

/// Odd radices, then fours, and last an eight if a two is left over. Empty if there is no plan.
std::vector<int> radices(int length) {
  std::vector<int> found;
  for (const int odd : {7, 5, 3})
    for (; length % odd == 0; length /= odd) found.push_back(odd);
  if (length < 8 || !std::has_single_bit(static_cast<unsigned>(length))) return {};
  for (; length > 8; length /= 4) found.push_back(4);
  found.push_back(length);
  return found;
}

}  // namespace

FftPlan::FftPlan(int size) : length(size), place(size) {
  for (int block = length; const int radix : radices(length)) {
    Stage& stage = stages.emplace_back(Stage{block, radix});
    for (int j = 0; j < block / radix; ++j)
      for (int k = 1; k < radix; ++k)
        stage.twiddles.emplace_back(std::polar(1.0, -2 * std::numbers::pi * j * k / block));
    for (int frequency = 0; frequency < length; ++frequency)
      place[frequency] += frequency / (length / block) % radix * (block / radix);
    block /= radix;
  }
  if (stages.empty()) throw Error(std::format("no FFT of length {}", length));
}

int next_fft_length(int length, int multiple) {
  length = round_up(length, multiple);
  while (radices(length).empty()) length += multiple;
  return length;
}

}  // namespace peri
