#pragma once
#include "peri/core/rng.hpp"
#include "peri/image/image.hpp"

namespace peri {

/// A generator that gives every image its own numbers from one seed, whatever its file is called.
Rng rng_for(const Image& image, std::uint64_t seed);

/// A square anywhere within `size`, which must have room for it.
Box random_square(Size size, int side, Rng& rng);

}  // namespace peri
