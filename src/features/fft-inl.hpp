// Eight independent FFTs at once, one in each lane. Highway includes this once per target.
#if defined(PERI_FEATURES_FFT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PERI_FEATURES_FFT_INL
#undef PERI_FEATURES_FFT_INL
#else
#define PERI_FEATURES_FFT_INL
#endif

#include <cmath>
#include <numbers>

#include "features/eight-inl.hpp"
#include "features/fft_plan.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::HWY_NAMESPACE {

struct Complex {
  Eight re, im;
};

HWY_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
HWY_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
HWY_INLINE Complex operator*(Complex a, Complex b) {
  return {mul_sub(a.im, b.im, a.re * b.re), mul_add(a.im, b.re, a.re * b.im)};
}
HWY_INLINE Complex plus_i(Complex a, Complex b) { return {a.re - b.im, a.im + b.re}; }
HWY_INLINE Complex minus_i(Complex a, Complex b) { return {a.re + b.im, a.im - b.re}; }

/// The inverse transform is the forward one with the two parts swapped before and after.
HWY_INLINE Complex swapped(Complex a) { return {a.im, a.re}; }

HWY_INLINE void butterfly(Complex (&x)[4]) {
  const Complex a = x[0] + x[2], b = x[0] - x[2], c = x[1] + x[3], d = x[1] - x[3];
  x[0] = a + c, x[1] = minus_i(b, d), x[2] = a - c, x[3] = plus_i(b, d);
}

HWY_INLINE void butterfly(Complex (&x)[8]) {
  Complex even[4] = {x[0], x[2], x[4], x[6]}, odd[4] = {x[1], x[3], x[5], x[7]};
  butterfly(even);
  butterfly(odd);
  const Eight root_half = splat(std::numbers::sqrt2_v<float> / 2);
  for (const int k : {1, 3})  // An eighth of a turn back.
    odd[k] = {root_half * (odd[k].re + odd[k].im), root_half * (odd[k].im - odd[k].re)};
  for (int k = 0; k < 2; ++k) {
    x[k] = even[k] + odd[k], x[k + 4] = even[k] - odd[k];
    x[k + 2] = minus_i(even[k + 2], odd[k + 2]), x[k + 6] = plus_i(even[k + 2], odd[k + 2]);
  }
}

/// Any odd radix, from the sums and differences of mirrored inputs.
template <int Radix>
HWY_INLINE void butterfly(Complex (&x)[Radix]) {
  constexpr int kHalf = Radix / 2;
  const Complex first = x[0];
  Complex sums[kHalf], differences[kHalf];
  for (int j = 0; j < kHalf; ++j) {
    sums[j] = x[j + 1] + x[Radix - 1 - j], differences[j] = x[j + 1] - x[Radix - 1 - j];
    x[0] = x[0] + sums[j];
  }
  HWY_UNROLL(3)
  for (int k = 1; k <= kHalf; ++k) {
    Complex even = first, odd = {};
    HWY_UNROLL(3)
    for (int j = 0; j < kHalf; ++j) {
      const double angle = 2 * std::numbers::pi * (j + 1) * k / Radix;  // Known when compiling.
      const Eight c = splat(std::cos(angle)), s = splat(std::sin(angle));
      even = {mul_add(c, sums[j].re, even.re), mul_add(c, sums[j].im, even.im)};
      odd = {mul_add(s, differences[j].re, odd.re), mul_add(s, differences[j].im, odd.im)};
    }
    x[k] = minus_i(even, odd), x[Radix - k] = plus_i(even, odd);
  }
}

/// Runs one stage on each of its blocks in data[0, count). The last stage has no twiddles.
template <int Radix, bool Last>
void run_stage(const FftPlan::Stage& stage, Complex* data, int count) {
  const int length = Last ? Radix : stage.length, step = length / Radix;
  const std::complex<float>* const twiddles = stage.twiddles.data();
  for (Complex* block = data; block < data + count; block += length) {
    for (int j = 0; j < step; ++j) {
      Complex x[Radix];
      HWY_UNROLL(8)
      for (int k = 0; k < Radix; ++k) x[k] = {block[j + k * step].re, block[j + k * step].im};
      butterfly(x);
      HWY_UNROLL(8)
      for (int k = 0; k < Radix; ++k) {
        if (!Last && k > 0) {
          const std::complex<float>& twiddle = twiddles[j * (Radix - 1) + k - 1];
          x[k] = x[k] * Complex{splat(twiddle.real()), splat(twiddle.imag())};
        }
        block[j + k * step].re = x[k].re, block[j + k * step].im = x[k].im;
      }
    }
  }
}

inline void run_stage(const FftPlan::Stage& stage, Complex* data, int count) {
  switch (stage.radix) {
    case 3:
      return run_stage<3, false>(stage, data, count);
    case 5:
      return run_stage<5, false>(stage, data, count);
    case 7:
      return run_stage<7, false>(stage, data, count);
    case 8:
      return run_stage<8, true>(stage, data, count);
    default:
      return stage.length == 4 ? run_stage<4, true>(stage, data, count)
                               : run_stage<4, false>(stage, data, count);
  }
}

/// The unnormalised forward transform; frequency f lands at data[plan.place[f]]. Long blocks are
/// split depth first, until they fit the first-level cache.
inline void fft(const FftPlan& plan, Complex* data, std::size_t stage = 0) {
  constexpr int kCached = 320;
  const int length = plan.stages[stage].length;
  if (length <= kCached) {
    for (; stage < plan.stages.size(); ++stage) run_stage(plan.stages[stage], data, length);
    return;
  }
  run_stage(plan.stages[stage], data, length);
  for (int start = 0; start < length; start += plan.stages[stage + 1].length)
    fft(plan, data + start, stage + 1);
}

}  // namespace peri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
