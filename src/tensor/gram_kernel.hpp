#pragma once
#include "tensor/conv_kernels.hpp"

namespace peri::kernels {

/// Adds to the upper triangle of `sums` the products of x - center in some rows of one image, and
/// leaves the rest of it undefined. The channels are a multiple of kPanel.
void add_upper_gram(const Planes& x, int image, int first_row, int last_row, const float* center,
                    float* sums);

}  // namespace peri::kernels
