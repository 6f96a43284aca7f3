#pragma once
#include "peri/image/mask.hpp"

namespace peri {

// Both fill every pixel from the pixels of `mask`, and read no others.

/// Linear over the samples' Delaunay triangulation: the "bilinear" of Surace et al. Samples stay
/// exact. Outside their convex hull, a pixel takes the value of the hull's nearest point.
[[nodiscard]] Image interpolate_linear(const Image& image, const Mask& mask);

/// The mean of nearby samples, each weighted by a Gaussian whose sigma is half the local spacing:
/// the paper's standard foveated reconstruction. Fully sampled areas stay exact.
[[nodiscard]] Image interpolate_gaussian(const Image& image, const Mask& mask);

/// Where a mask has every pixel, as in the fovea. Every method keeps these as they are.
Mask fully_sampled(const Mask& mask);

}  // namespace peri
