// Eight floats in as few registers as the instruction set allows. The kernels are written on this
// type, so that their data has one layout on every processor. Highway includes it once per target.
#if defined(PERI_FEATURES_EIGHT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PERI_FEATURES_EIGHT_INL
#undef PERI_FEATURES_EIGHT_INL
#else
#define PERI_FEATURES_EIGHT_INL
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <utility>

#include "peri/core/buffer.hpp"

HWY_BEFORE_NAMESPACE();
namespace peri::HWY_NAMESPACE::inline eight {  // Other kernels have their own splat and kLanes.

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, 8>;
inline constexpr Tag kTag;
inline constexpr int kLanes = hn::MaxLanes(kTag);
inline constexpr int kParts = 8 / kLanes;

struct Eight {
  hn::Vec<Tag> part[kParts];
};

#define PERI_EACH_PART(expression)                              \
  Eight result;                                                 \
  for (int i = 0; i < kParts; ++i) result.part[i] = expression; \
  return result

HWY_INLINE Eight splat(float value) { PERI_EACH_PART(hn::Set(kTag, value)); }
HWY_INLINE Eight load(const float* from) { PERI_EACH_PART(hn::LoadU(kTag, from + i * kLanes)); }
HWY_INLINE Eight operator+(Eight a, Eight b) { PERI_EACH_PART(hn::Add(a.part[i], b.part[i])); }
HWY_INLINE Eight operator-(Eight a, Eight b) { PERI_EACH_PART(hn::Sub(a.part[i], b.part[i])); }
HWY_INLINE Eight operator*(Eight a, Eight b) { PERI_EACH_PART(hn::Mul(a.part[i], b.part[i])); }
HWY_INLINE Eight operator/(Eight a, Eight b) { PERI_EACH_PART(hn::Div(a.part[i], b.part[i])); }
HWY_INLINE Eight sqrt(Eight a) { PERI_EACH_PART(hn::Sqrt(a.part[i])); }

/// c + a * b
HWY_INLINE Eight mul_add(Eight a, Eight b, Eight c) {
  PERI_EACH_PART(hn::MulAdd(a.part[i], b.part[i], c.part[i]));
}

/// c - a * b
HWY_INLINE Eight mul_sub(Eight a, Eight b, Eight c) {
  PERI_EACH_PART(hn::NegMulAdd(a.part[i], b.part[i], c.part[i]));
}

#undef PERI_EACH_PART

HWY_INLINE void store(Eight value, float* to) {
  for (int i = 0; i < kParts; ++i) hn::StoreU(value.part[i], kTag, to + i * kLanes);
}

HWY_INLINE float sum(Eight value) {
  for (int i = 1; i < kParts; ++i) value.part[0] = hn::Add(value.part[0], value.part[i]);
  return hn::ReduceSum(kTag, value.part[0]);
}

/// Transposes an 8x8 matrix: first each 4x4 quarter, then the quarters.
HWY_INLINE void transpose(Eight (&rows)[8]) {
  for (Eight* four : {rows, rows + 4}) {
    for (int i = 0; i < kParts; ++i) {
      const auto a = hn::InterleaveLower(kTag, four[0].part[i], four[2].part[i]);
      const auto b = hn::InterleaveUpper(kTag, four[0].part[i], four[2].part[i]);
      const auto c = hn::InterleaveLower(kTag, four[1].part[i], four[3].part[i]);
      const auto d = hn::InterleaveUpper(kTag, four[1].part[i], four[3].part[i]);
      four[0].part[i] = hn::InterleaveLower(kTag, a, c);
      four[1].part[i] = hn::InterleaveUpper(kTag, a, c);
      four[2].part[i] = hn::InterleaveLower(kTag, b, d);
      four[3].part[i] = hn::InterleaveUpper(kTag, b, d);
    }
  }
  for (int row = 0; row < 4; ++row) {
    const auto upper = rows[row].part[kParts - 1], lower = rows[row + 4].part[0];
    rows[row].part[kParts - 1] = kParts == 1 ? hn::ConcatLowerLower(kTag, lower, upper) : lower;
    rows[row + 4].part[0] = kParts == 1 ? hn::ConcatUpperUpper(kTag, lower, upper) : upper;
  }
}

/// Room for `count` uninitialised vectors, which this thread keeps until it next asks.
template <class T>
T* scratch(std::size_t count) {
  thread_local Buffer<std::byte> bytes;
  if (bytes.size() < count * sizeof(T)) bytes = Buffer<std::byte>(count * sizeof(T));
  return reinterpret_cast<T*>(bytes.data());
}

}  // namespace peri::HWY_NAMESPACE::inline eight
HWY_AFTER_NAMESPACE();

#endif
