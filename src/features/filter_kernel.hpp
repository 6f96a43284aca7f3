#pragma once
#include <complex>
#include <vector>

#include "features/fft_plan.hpp"
#include "peri/core/buffer.hpp"
#include "peri/core/geometry.hpp"

namespace peri {

/// The spectrum of an image in strips of eight columns: [strip][row][real, imaginary][8].
struct Spectrum {
  explicit Spectrum(Size image_size) : size(image_size), values(2 * size.area()) {}
  Size size;
  Buffer<float> values;
  Buffer<float> halfway;  ///< Room for a band between its two passes.
};

/// A filter laid out for the CPU. Its transforms skip the frequencies where it is zero, and the
/// rows outside the region that is wanted.
struct PackedFilter {
  /// Eight columns of the response. Frequencies are signed.
  struct Strip {
    int column = 0;
    int first_row = 0;
    int rows = 0;
    std::size_t start = 0;  ///< In `gains`, which holds [row][real, imaginary][8].
  };

  /// `response` covers `grid` in FFT order. Null passes every frequency unchanged.
  PackedFilter(const std::complex<float>* response, Size grid, Box wanted);

  Box region;  ///< Of the grid; its sides are multiples of 8.
  FftPlan across, down;
  std::vector<Strip> strips;
  Buffer<float> gains;
};

/// The unnormalised inverse transform of filter times spectrum, over the filter's region.
/// `imaginary` may be null.
void spectrum_to_band(Spectrum& spectrum, const PackedFilter& filter, float* real,
                      float* imaginary);

/// Adds the adjoint of spectrum_to_band to the spectrum.
void band_to_spectrum(Spectrum& spectrum, const PackedFilter& filter, const float* real,
                      const float* imaginary);

}  // namespace peri
