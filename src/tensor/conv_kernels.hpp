#pragma once
#include <cstdint>

// Convolution on the CPU. 3x3 and 5x5 filters use Winograd's minimal filtering on 8x8 tiles
// (Lavin and Gray 2016), which takes 5 and 6.25 times fewer multiplications than the direct sum.

namespace peri::kernels {

/// Channels are padded to a multiple of this, the widest vector in floats.
inline constexpr int kPanel = 16;

/// Images as [batch, height, width, channels], with channels adjacent. Strides are in floats.
struct Planes {
  float* data = nullptr;
  int batch = 0;
  int height = 0;
  int width = 0;
  int channels = 0;
  std::int64_t batch_stride = 0;
  std::int64_t row_stride = 0;
  std::int64_t pixel_stride = 0;

  float* at(int image, int y, int x) const {
    return data + image * batch_stride + y * row_stride + x * pixel_stride;
  }
};

/// [side, side, in, out], with `out` padded with zeros to a multiple of kPanel.
struct Filter {
  float* data;
  int side;
  int in;
  int out;

  /// The floats that it takes when packed.
  std::int64_t packed_size() const { return std::int64_t{side == 1 ? 1 : 64} * in * out; }
};

/// What is done to each sum: leaky_relu(sum + bias, slope) + residual, or 0 where gate <= 0.
struct Epilogue {
  const float* bias = nullptr;  ///< Optional, like the planes' data.
  float slope = 1;              ///< From 0 to 1.
  Planes residual;
  Planes gate;
};

/// A wide filter's transform would not fit in the cache, and is quicker to compute than to fetch.
/// Such a filter is not packed, but given as [panel, in, 3, 3, kPanel].
constexpr bool is_wide(std::int64_t side, std::int64_t in, std::int64_t out) {
  return side == 3 && in * out > 128 * 128 && out % kPanel == 0;
}

/// This thread's working memory, valid until its next call.
float* scratch(std::int64_t floats);

void pack_filter(const Filter& filter, float* packed);
/// `y` receives the rows of the result from `first_row` on.
void convolve(const Planes& x, int first_row, const float* packed, int side,
              const Epilogue& epilogue, const Planes& y);
/// Fills a 3x3 or 5x5 `filter` with its gradient, given that of y.
void filter_gradient(const Planes& x, const Planes& y_gradient, const Filter& filter);

}  // namespace peri::kernels
