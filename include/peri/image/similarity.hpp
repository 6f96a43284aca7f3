#pragma once
#include "peri/image/image.hpp"

namespace peri {

// Each takes two images of one size with the same channels.

/// Over all channels, with values from 0 to 1.
double mean_squared_error(const Image& a, const Image& b);

/// Wang et al. (2004) on BT.601 luma, in 11x11 Gaussian windows of sigma 1.5 that lie wholly within
/// the image. Throws Error if there is none.
double ssim(const Image& a, const Image& b);
/// Wang et al. (2003): the same over five scales, which takes 161 pixels a side.
double ms_ssim(const Image& a, const Image& b);

}  // namespace peri
