#pragma once
#include <ATen/core/Tensor.h>

#include <span>

#include "features/band.hpp"
#include "peri/core/geometry.hpp"

namespace peri {

/// The frequency responses of bands of the complex steerable pyramid (Portilla and Simoncelli
/// 2000), for FilterBank::add_level. Real bands come first and are packed two to a filter, as its
/// real and imaginary part; an odd one out gets zeros for a partner. Every band has unit gain,
/// where the usual pyramid gains a factor of four with each level.
at::Tensor steerable_responses(std::span<const Band> bands, Size grid, int orientations);

}  // namespace peri
