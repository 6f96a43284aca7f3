#pragma once
#include <cstdint>

#include "peri/core/buffer.hpp"
#include "peri/image/image.hpp"

namespace peri {

/// A set of pixels: one byte each, 1 for a member and 0 otherwise.
class Mask {
 public:
  Mask() = default;
  explicit Mask(Size size, bool value = false);
  /// The pixels that are nearer to white than to black.
  static Mask from_image(const Image& image);

  Size size() const { return size_; }
  int width() const { return size_.width; }
  int height() const { return size_.height; }
  std::uint8_t* row(int y) { return bytes_.data() + std::int64_t{y} * width(); }
  const std::uint8_t* row(int y) const { return bytes_.data() + std::int64_t{y} * width(); }
  bool operator()(int x, int y) const { return row(y)[x] != 0; }
  void set(int x, int y, bool value = true) { row(y)[x] = value ? 1 : 0; }

  std::int64_t count() const;
  /// The smallest box round the members in `box`; empty if there are none.
  Box bounds(const Box& box) const;
  Image to_image() const;  ///< White on black.
  /// The members that lie in a full square of members, `side` pixels wide (an odd number).
  Mask solid(int side) const;

  Mask operator~() const;
  Mask operator&(const Mask& other) const;
  bool operator==(const Mask&) const = default;

 private:
  Size size_;
  Buffer<std::uint8_t> bytes_;
};

/// Throws Error unless both have one size.
void check_same_size(const Image& image, const Mask& mask);

/// Copies the pixels of `mask` from `source` into `target`, and reads no others.
void copy_pixels(const Image& source, const Mask& mask, Image& target);

/// `image` with every pixel outside `mask` black.
Image masked(const Image& image, const Mask& mask);

}  // namespace peri
