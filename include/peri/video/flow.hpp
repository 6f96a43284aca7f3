#pragma once
#include <span>

#include "peri/core/rng.hpp"
#include "peri/image/image.hpp"

namespace peri {

/// How the regions of a picture moved between two frames. It is smooth over about a twentieth of
/// the frame, so it holds no outlines, and exactly 0 wherever motion explains no change.
class Flow {
 public:
  /// Both are of one size and kind. Each shift is put off by `ripple` times its length, as if by a
  /// sheet of uneven glass that depends on `rng`.
  Flow(const Image& before, const Image& now, double ripple = 0, Rng rng = Rng(0));

  /// Whether the two show different scenes.
  bool cut() const { return cut_; }
  /// From where it was in the earlier frame to this pixel of the later one.
  Point at(int x, int y) const;
  /// Moves one plane of values, row by row, as the picture moved.
  void carry(std::span<float> plane) const;

 private:
  Size size_;
  bool cut_ = false;
  Buffer<float> sources_;  ///< x and y in the earlier frame, for each pixel.
};

/// A grey image that is 1 near wherever two frames differ by more than a camera's noise, and falls
/// smoothly to exactly 0 about a thirtieth of the frame away, or twice as far if `wide`.
[[nodiscard]] Image surroundings_of_change(const Image& one, const Image& other, bool wide = false);

}  // namespace peri
