#pragma once
#include <vector>

#include "peri/metamer/mongrel.hpp"

namespace peri {

/// The images that a colour mode synthesises apart, and how they make a whole again.
class Parts {
 public:
  /// Keeps a reference to `original`. One with no colour is a single grey part in every mode.
  Parts(const Image& original, ColorMode mode);

  const Image& original() const { return original_; }
  std::vector<Image> split(const Image& image) const;
  Image join(const std::vector<Image>& parts) const;

 private:
  const Image& original_;
  ColorMode mode_;
  bool keeps_rgb_;  // Three channels come out even if the part is grey.
};

}  // namespace peri
