#pragma once
#include <ATen/core/Tensor.h>

#include <vector>

#include "peri/recon/train.hpp"

namespace peri {

/// Images as [batch, channels, height, width], from 0 to 1.
struct Batch {
  at::Tensor truth;
  at::Tensor mask;
  at::Tensor interpolation;
};

/// Burt and Adelson's pyramid, as OpenCV's pyrDown and pyrUp build it: `bands` bands, finest
/// first, and then the lowpass. The sides must be multiples of 2 to the `bands`.
std::vector<at::Tensor> laplacian_pyramid(const at::Tensor& x, int bands);

// These give one value for each image of the batch.

/// The mean squared error on each of five levels, weighted by a Gaussian of sigma 1 round `peak`.
/// The weights sum to 1.
at::Tensor laplacian_loss(const at::Tensor& error, int peak);
/// The energy of fine detail within two pixels of each sample that has no other within three. A
/// squared error alone is least when such a sample shows as a dot (Surace et al., figure 6).
at::Tensor dot_loss(const at::Tensor& image, const at::Tensor& mask);

/// The weighted sum of the terms, as one number.
at::Tensor generator_loss(const at::Tensor& output, const Batch& batch, const LossOptions& options);

}  // namespace peri
