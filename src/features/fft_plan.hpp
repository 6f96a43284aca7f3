#pragma once
#include <complex>
#include <vector>

namespace peri {

/// The steps of an in-place, decimation-in-frequency FFT of one length.
struct FftPlan {
  struct Stage {
    int length = 0;  ///< Of each block that this stage splits.
    int radix = 0;
    std::vector<std::complex<float>> twiddles;  ///< radix - 1 for each butterfly of a block.
  };

  /// `size` must be a multiple of 8 with no prime factor above 7.
  explicit FftPlan(int size);

  int length;
  std::vector<Stage> stages;
  std::vector<int> place;  ///< Where each frequency ends up.
};

/// The least multiple of `multiple`, itself a multiple of 8, that is at least `length` and has a
/// plan.
int next_fft_length(int length, int multiple);

}  // namespace peri
