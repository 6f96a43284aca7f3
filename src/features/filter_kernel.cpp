// Each transform is two passes of eight-wide FFTs: down strips of columns, then across groups of
// rows. Between them the data lies as [group of 8 rows][column], transposed 8x8 on the way.
#include "features/filter_kernel.hpp"

#include <cstring>

#include "peri/core/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/filter_kernel.cpp"
#include <hwy/foreach_target.h>

#include "features/fft-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::HWY_NAMESPACE {
namespace {

constexpr int kTaskSize = 4;  // Strips or groups.

HWY_INLINE int wrap(int frequency, int length) { return frequency + (frequency < 0 ? length : 0); }

Complex* cleared_line(int length) {
  auto* line = scratch<Complex>(length);
  std::memset(static_cast<void*>(line), 0, length * sizeof(Complex));
  return line;
}

/// What both directions need to know.
struct Pass {
  Pass(Spectrum& image, const PackedFilter& packed)
      : spectrum(image),
        filter(packed),
        size(packed.region.size()),
        strips(static_cast<int>(packed.strips.size())),
        group_stride(8 * strips + 1) {  // Odd, so that groups fall in different cache sets.
    const std::size_t floats = std::size_t{16} * group_stride * (size.height / 8);
    if (spectrum.halfway.size() < floats) spectrum.halfway.resize(floats);
  }

  Complex* halfway(int group, int strip) const {
    return reinterpret_cast<Complex*>(spectrum.halfway.data()) + group * group_stride + 8 * strip;
  }
  Complex* frequencies(const PackedFilter::Strip& strip) const {
    return reinterpret_cast<Complex*>(spectrum.values.data()) +
           wrap(strip.column, spectrum.size.width) / 8 * spectrum.size.height;
  }
  const Complex* gains(const PackedFilter::Strip& strip) const {
    if (filter.gains.empty()) return nullptr;
    return reinterpret_cast<const Complex*>(filter.gains.data() + strip.start);
  }

  Spectrum& spectrum;
  const PackedFilter& filter;
  Size size;
  int strips;
  int group_stride;
};

/// to[i] = column i of the matrix whose rows are from[places[0]] to from[places[7]].
HWY_INLINE void transpose_into(const Complex* from, const int* places, Complex* to) {
  for (const auto part : {&Complex::re, &Complex::im}) {
    Eight rows[8];
    for (int i = 0; i < 8; ++i) rows[i] = from[places[i]].*part;
    transpose(rows);
    for (int i = 0; i < 8; ++i) to[i].*part = rows[i];
  }
}

void inverse_down(const Pass& pass, int index) {
  const PackedFilter::Strip strip = pass.filter.strips[index];
  const FftPlan& plan = pass.filter.down;
  const int length = plan.length, height = pass.spectrum.size.height;
  const Complex *frequencies = pass.frequencies(strip), *gains = pass.gains(strip);
  Complex* line = cleared_line(length);
  for (int i = 0; i < strip.rows; ++i) {
    const Complex& value = frequencies[wrap(strip.first_row + i, height)];
    line[wrap(strip.first_row + i, length)] = swapped(gains ? value * gains[i] : value);
  }
  fft(plan, line);
  for (int y = 0; y < pass.size.height; y += 8)
    transpose_into(line, &plan.place[pass.filter.region.top + y], pass.halfway(y / 8, index));
}

void inverse_across(const Pass& pass, int group, float* real, float* imaginary) {
  const FftPlan& plan = pass.filter.across;
  const int width = pass.size.width;
  Complex* line = cleared_line(plan.length);
  for (int strip = 0; strip < pass.strips; ++strip) {  // Two strips may share the middle columns.
    Complex* to = line + wrap(pass.filter.strips[strip].column, plan.length);
    const Complex* from = pass.halfway(group, strip);
    for (int i = 0; i < 8; ++i) to[i] = to[i] + from[i];
  }
  fft(plan, line);
  const int* places = &plan.place[pass.filter.region.left];
  for (const auto& [plane, part] : {std::pair{real, &Complex::im}, {imaginary, &Complex::re}}) {
    for (int x = 0; plane && x < width; x += 8) {
      Eight rows[8];
      for (int i = 0; i < 8; ++i) rows[i] = line[places[x + i]].*part;
      transpose(rows);
      for (int i = 0; i < 8; ++i) store(rows[i], plane + (8 * group + i) * width + x);
    }
  }
}

void forward_across(const Pass& pass, int group, const float* real, const float* imaginary) {
  const FftPlan& plan = pass.filter.across;
  const int width = pass.size.width;
  Complex* line = cleared_line(plan.length);
  Complex* inside = line + pass.filter.region.left;
  for (const auto& [plane, part] : {std::pair{real, &Complex::re}, {imaginary, &Complex::im}}) {
    for (int x = 0; plane && x < width; x += 8) {
      Eight rows[8];
      for (int i = 0; i < 8; ++i) rows[i] = load(plane + (8 * group + i) * width + x);
      transpose(rows);
      for (int i = 0; i < 8; ++i) inside[x + i].*part = rows[i];
    }
  }
  fft(plan, line);
  for (int strip = 0; strip < pass.strips; ++strip) {
    const int column = wrap(pass.filter.strips[strip].column, plan.length);
    transpose_into(line, &plan.place[column], pass.halfway(group, strip));
  }
}

void forward_down(const Pass& pass, int index) {
  const PackedFilter::Strip strip = pass.filter.strips[index];
  const FftPlan& plan = pass.filter.down;
  const int length = plan.length, height = pass.spectrum.size.height;
  Complex* line = cleared_line(length);
  for (int y = 0; y < pass.size.height; y += 8) {
    const Complex* from = pass.halfway(y / 8, index);
    Complex* to = line + pass.filter.region.top + y;
    for (int i = 0; i < 8; ++i) to[i] = {from[i].re, from[i].im};
  }
  fft(plan, line);
  Complex* frequencies = pass.frequencies(strip);
  const Complex* gains = pass.gains(strip);
  const int* places = plan.place.data();
  for (int i = 0; i < strip.rows; ++i) {
    const Complex& value = line[places[wrap(strip.first_row + i, length)]];
    Complex& to = frequencies[wrap(strip.first_row + i, height)];
    to = to + (gains ? swapped(swapped(value) * gains[i]) : value);  // Times the conjugate.
  }
}

template <class Body>
void for_each(int count, const Body& body) {
  parallel_bands(count, kTaskSize, [&](int first, int last) {
    for (int i = first; i < last; ++i) body(i);
  });
}

}  // namespace

void to_band(Spectrum& spectrum, const PackedFilter& filter, float* real, float* imaginary) {
  const Pass pass(spectrum, filter);
  for_each(pass.strips, [&](int strip) { inverse_down(pass, strip); });
  for_each(pass.size.height / 8, [&](int group) { inverse_across(pass, group, real, imaginary); });
}

void to_spectrum(Spectrum& spectrum, const PackedFilter& filter, const float* real,
                 const float* imaginary) {
  const Pass pass(spectrum, filter);
  for_each(pass.size.height / 8, [&](int group) { forward_across(pass, group, real, imaginary); });
  for_each(pass.strips, [&](int strip) { forward_down(pass, strip); });
}

}  // namespace peri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace peri {

PackedFilter::PackedFilter(const std::complex<float>* response, Size grid, Box wanted)
    : region(wanted), across(grid.width), down(grid.height) {
  const int half = grid.width / 2;
  for (int column = -round_up(half, 8); column < half; column += 8) {
    Strip strip{column, -grid.height / 2, grid.height, gains.size()};
    const auto gain = [&](int row, int lane) {
      const int x = column + lane, y = strip.first_row + row;
      if (x < -half || x >= half) return std::complex<float>();
      return response[(y < 0 ? y + grid.height : y) * grid.width + (x < 0 ? x + grid.width : x)];
    };
    const auto is_zero = [&](int row) {
      for (int lane = 0; lane < 8; ++lane)
        if (gain(row, lane) != 0.f) return false;
      return true;
    };
    if (response) {
      while (strip.rows > 0 && is_zero(0)) ++strip.first_row, --strip.rows;
      while (strip.rows > 0 && is_zero(strip.rows - 1)) --strip.rows;
      gains.resize(strip.start + 16 * strip.rows);
      for (int row = 0; row < strip.rows; ++row) {
        for (int lane = 0; lane < 8; ++lane) {
          gains[strip.start + 16 * row + lane] = gain(row, lane).real();
          gains[strip.start + 16 * row + lane + 8] = gain(row, lane).imag();
        }
      }
    }
    if (strip.rows > 0) strips.push_back(strip);
  }
  gains.shrink_to_fit();
}

HWY_EXPORT(to_band);
HWY_EXPORT(to_spectrum);

void spectrum_to_band(Spectrum& spectrum, const PackedFilter& filter, float* real,
                      float* imaginary) {
  HWY_DYNAMIC_DISPATCH(to_band)(spectrum, filter, real, imaginary);
}

void band_to_spectrum(Spectrum& spectrum, const PackedFilter& filter, const float* real,
                      const float* imaginary) {
  HWY_DYNAMIC_DISPATCH(to_spectrum)(spectrum, filter, real, imaginary);
}

}  // namespace peri
#endif
