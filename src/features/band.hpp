#pragma once

namespace peri {

/// One filter of the steerable pyramid, as seen from the level whose grid it lands on.
struct Band {
  enum Kind {
    kNothing,
    kPixels,          ///< The image itself.
    kHighpass,        ///< What the finest octave leaves over.
    kLowpass,         ///< Everything that this level's grid holds.
    kReconstruction,  ///< The image rebuilt from this level and the coarser ones.
    kCoarser,         ///< The next level's lowpass. `index` shifts it: not, right, left, down, up.
    kOriented,        ///< The real part of kComplex.
    kComplex,         ///< Orientation `index` of this level's octave.
    kParent,          ///< The same of the next level's.
  };
  static constexpr int kShifts = 5;

  bool is_complex() const { return kind >= kComplex; }

  Kind kind = kNothing;
  int index = 0;
};

}  // namespace peri
