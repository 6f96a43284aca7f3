// Winograd's transforms at the points 0, 1, -1, 2, -2, 1/2, -1/2 and infinity, one channel a lane.
// With N = 9 - side outputs a tile, y = Combine<N>(scale * Evaluate<side>(filter) *
// Interpolate(x)). Highway includes this once per instruction set.
#if defined(PERI_WINOGRAD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PERI_WINOGRAD_INL
#undef PERI_WINOGRAD_INL
#else
#define PERI_WINOGRAD_INL
#endif

#include "tensor/matmul-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::kernels::HWY_NAMESPACE {

inline constexpr int kTile = 8;
inline constexpr int kPoints = kTile * kTile;

HWY_INLINE Vector splat(float value) { return hn::Set(Floats(), value); }
/// factor * a + b
HWY_INLINE Vector fma(float factor, Vector a, Vector b) { return hn::MulAdd(splat(factor), a, b); }

/// The denominators of Lagrange's polynomials, which are folded into the filter.
HWY_INLINE Vector scale(int i, int j) {
  constexpr float kScales[kTile] = {1,         -2.0f / 9,  -2.0f / 9,  1.0f / 90,
                                    1.0f / 90, 32.0f / 45, 32.0f / 45, 1};
  return splat(kScales[i] * kScales[j]);
}

/// The numerators of Lagrange's polynomials, applied to eight pixels.
struct Interpolate {
  static constexpr int kIn = kTile;
  static constexpr int kOut = kTile;
  static HWY_INLINE void apply(const Vector* d, Vector* t) {
    const Vector even[] = {fma(-4.25f, d[4], d[2] + d[6]),
                           fma(-1.25f, d[4], fma(0.25f, d[2], d[6])),
                           fma(-5, d[4], fma(4, d[2], d[6]))};
    const Vector odd[] = {fma(-4.25f, d[3], d[1] + d[5]), fma(4, d[5], fma(-5, d[3], d[1])),
                          fma(4, d[1], fma(-5, d[3], d[5]))};
    t[0] = fma(5.25f, d[4] - d[2], d[0] - d[6]);
    t[1] = even[0] + odd[0];
    t[2] = even[0] - odd[0];
    t[3] = fma(0.5f, odd[1], even[1]);
    t[4] = fma(-0.5f, odd[1], even[1]);
    t[5] = fma(0.5f, odd[2], even[2]);
    t[6] = fma(-0.5f, odd[2], even[2]);
    t[7] = fma(5.25f, d[3] - d[5], d[7] - d[1]);
  }
};

/// A polynomial of N coefficients at the eight points.
template <int N>
struct Evaluate {
  static constexpr int kIn = N;
  static constexpr int kOut = kTile;
  static HWY_INLINE void apply(const Vector* g, Vector* t) {
    constexpr float kPositive[] = {1, 2, 0.5f};
    t[0] = g[0];
    HWY_UNROLL(3)
    for (int i = 0; i < 3; ++i) {
      Vector parts[] = {g[0], splat(kPositive[i]) * g[1]};  // Even and odd powers.
      float power = kPositive[i];
      HWY_UNROLL(4)
      for (int k = 2; k < N; ++k) parts[k % 2] = fma(power *= kPositive[i], g[k], parts[k % 2]);
      t[2 * i + 1] = parts[0] + parts[1];
      t[2 * i + 2] = parts[0] - parts[1];
    }
    t[7] = g[N - 1];
  }
};

/// The transpose of Evaluate.
template <int N>
struct Combine {
  static constexpr int kIn = kTile;
  static constexpr int kOut = N;
  static HWY_INLINE void apply(const Vector* m, Vector* y) {
    const Vector pairs[2][3] = {{m[1] + m[2], m[3] + m[4], m[5] + m[6]},
                                {m[1] - m[2], m[3] - m[4], m[5] - m[6]}};
    HWY_UNROLL(6)
    for (int k = 0; k < N; ++k) {
      const auto power = static_cast<float>(1 << k);
      y[k] = fma(1 / power, pairs[k % 2][2], fma(power, pairs[k % 2][1], pairs[k % 2][0]));
    }
    y[0] += m[0];
    y[N - 1] += m[7];
  }
};

/// Applies a transform along both axes of what `load(row, column)` gives, and hands each result to
/// `store(row, column, vector)`.
template <class Transform, class Load, class Store>
HWY_INLINE void transform_tile(const Load& load, const Store& store) {
  Vector between[Transform::kIn][Transform::kOut];
  Vector in[Transform::kIn];
  Vector out[Transform::kOut];
  HWY_UNROLL(1)
  for (int i = 0; i < Transform::kIn; ++i) {
    HWY_UNROLL(8)
    for (int j = 0; j < Transform::kIn; ++j) in[j] = load(i, j);
    Transform::apply(in, between[i]);
  }
  HWY_UNROLL(1)
  for (int j = 0; j < Transform::kOut; ++j) {
    HWY_UNROLL(8)
    for (int i = 0; i < Transform::kIn; ++i) in[i] = between[i][j];
    Transform::apply(in, out);
    HWY_UNROLL(8)
    for (int i = 0; i < Transform::kOut; ++i) store(i, j, out[i]);
  }
}

}  // namespace peri::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
