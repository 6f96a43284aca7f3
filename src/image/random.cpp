#include "peri/image/random.hpp"

#include "peri/core/error.hpp"
#include "peri/core/files.hpp"

namespace peri {

Rng rng_for(const Image& image, std::uint64_t seed) {
  const auto values = image.values();
  const std::string digest =
      sha256({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  return Rng(seed).fork(std::stoull(digest.substr(0, 16), nullptr, 16));
}

Box random_square(Size size, int side, Rng& rng) {
  const int left = rng.below(size.width - side + 1);
  const int top = rng.below(size.height - side + 1);
  return {left, top, left + side, top + side};
}

Image numbered_crop(const Image& photo, int side, std::uint64_t seed, int number) {
  if (std::min(photo.width(), photo.height()) < side)
    throw Error(std::format("{}x{} is smaller than a crop of {} pixels", photo.width(),
                            photo.height(), side));
  Rng rng = rng_for(photo, seed).fork(number);
  return photo.crop(random_square(photo.size(), side, rng));
}

}  // namespace peri
