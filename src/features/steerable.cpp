#include "features/steerable.hpp"

#include <ATen/ops/zeros.h>

#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "peri/core/parallel.hpp"

namespace peri {
namespace {

using Complex = std::complex<float>;
constexpr float kPi = std::numbers::pi_v<float>;

/// A frequency (u, v), where 1 is the grid's Nyquist limit.
struct Frequency {
  Frequency(float across, float down) : u(across), v(down), radius(std::sqrt(u * u + v * v)) {
    if (radius <= 0.125f || radius >= 1) return;
    octave_ = radius > 0.5f ? 0 : radius > 0.25f ? 1 : 2;
    const float angle = -kPi / 2 * (std::log2(radius) + static_cast<float>(octave_));
    high_ = std::cos(angle), low_ = std::sin(angle);
  }

  /// A pair that splits the power between radius 2^-(octave + 1) and 2^-octave.
  float high(int octave) const { return octave == octave_ ? high_ : above(octave) ? 1 : 0; }
  float low(int octave) const { return octave == octave_ ? low_ : above(octave) ? 0 : 1; }

  float u, v, radius;

 private:
  bool above(int octave) const { return radius * static_cast<float>(2 << octave) > 1; }

  int octave_ = -1;  // Whose transition this frequency lies in.
  float high_ = 0, low_ = 0;
};

class Steerable {
 public:
  explicit Steerable(int orientations) {
    // The squares of the lobes sum to 1: the mean of cos^2n is the product of (2j - 1) / 2j.
    auto power = static_cast<float>(orientations);
    for (int j = 1; j < orientations; ++j) power *= 1 - 0.5f / static_cast<float>(j);
    gain_ = 1 / std::sqrt(power);
    for (int j = 1; j < orientations; ++j) gain_ *= Complex(0, -1);
    for (int k = 0; k < orientations; ++k)
      directions_.push_back(
          std::polar(1.f, kPi * static_cast<float>(k) / static_cast<float>(orientations)));
  }

  Complex response(Band band, const Frequency& f) const {
    switch (band.kind) {
      case Band::kPixels:
        return 1;
      case Band::kHighpass:
        return f.high(0);
      case Band::kLowpass:
        return f.low(0);
      case Band::kReconstruction:
        return f.low(0) * f.low(0);
      case Band::kCoarser: {
        const float phases[Band::kShifts] = {0, -f.u, f.u, -f.v, f.v};
        return std::polar(f.low(1), kPi * phases[band.index]);
      }
      case Band::kOriented:
        return lobe(band.index, f, f.low(0) * f.high(1), false);
      case Band::kComplex:
        return lobe(band.index, f, 2 * f.low(0) * f.high(1), true);
      case Band::kParent:
        return lobe(band.index, f, 2 * f.low(1) * f.high(2), true);
      default:
        return 0;
    }
  }

 private:
  Complex lobe(int orientation, const Frequency& f, float radial, bool one_sided) const {
    const Complex direction = directions_[orientation];
    const float along = f.u * direction.real() + f.v * direction.imag();
    if (radial == 0 || (one_sided && along <= 0)) return 0;
    const float cosine = along / f.radius;
    for (std::size_t j = 1; j < directions_.size(); ++j) radial *= cosine;
    return gain_ * radial;
  }

  Complex gain_;
  std::vector<Complex> directions_;
};

float frequency(int bin, int length) {
  return 2 * static_cast<float>(bin < length / 2 ? bin : bin - length) / static_cast<float>(length);
}

}  // namespace

at::Tensor steerable_responses(std::span<const Band> bands, Size grid, int orientations) {
  const auto reals = std::ranges::count(bands, false, &Band::is_complex);
  const at::Tensor responses =
      at::zeros({std::ssize(bands) - reals / 2, grid.height, grid.width}, at::kComplexFloat);
  auto* const values = static_cast<Complex*>(responses.data_ptr());
  const Steerable pyramid(orientations);
  parallel_rows(grid.height, [&](int y) {
    std::vector<Frequency> row;
    row.reserve(grid.width);
    for (int x = 0; x < grid.width; ++x)
      row.emplace_back(frequency(x, grid.width), frequency(y, grid.height));
    for (std::int64_t i = 0; i < std::ssize(bands); ++i) {
      const bool imaginary = i < reals && i % 2 == 1;
      Complex* out = values + (i < reals ? i / 2 : i - reals / 2) * grid.area() + y * grid.width;
      for (const Frequency& f : row) {
        const Complex gain = pyramid.response(bands[i], f);
        *out++ += imaginary ? Complex(-gain.imag(), gain.real()) : gain;
      }
    }
  });
  return responses;
}

}  // namespace peri
