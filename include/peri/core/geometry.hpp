#pragma once
#include <algorithm>
#include <cstdint>

namespace peri {

/// Pixels from the centre of the top-left pixel; x runs right and y down.
struct Point {
  double x = 0;
  double y = 0;
};

struct Size {
  int width = 0;
  int height = 0;

  std::int64_t area() const { return std::int64_t{width} * height; }
  Point center() const { return {(width - 1) / 2.0, (height - 1) / 2.0}; }
  bool operator==(const Size&) const = default;
};

/// The pixels with left <= x < right and top <= y < bottom.
struct Box {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  static Box of(Size size) { return {0, 0, size.width, size.height}; }
  Size size() const { return {right - left, bottom - top}; }
  bool empty() const { return right <= left || bottom <= top; }
  Box grown(int margin) const {
    return {left - margin, top - margin, right + margin, bottom + margin};
  }
  Box within(const Box& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }
  Box around(const Box& other) const {
    return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
            std::max(bottom, other.bottom)};
  }
  bool operator==(const Box&) const = default;
};

/// `value / divisor` rounded up, for value >= 0.
constexpr int divide_up(int value, int divisor) { return (value + divisor - 1) / divisor; }
constexpr int round_up(int value, int multiple) { return divide_up(value, multiple) * multiple; }

}  // namespace peri
