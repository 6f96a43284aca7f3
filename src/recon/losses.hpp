#pragma once
#include <ATen/core/Tensor.h>

#include <vector>

#include "features/lpips.hpp"
#include "peri/recon/train.hpp"

namespace peri {

/// Images as [batch, channels, height, width], from 0 to 1.
struct Batch {
  at::Tensor truth;
  at::Tensor mask;
  at::Tensor interpolation;
  at::Tensor real;  ///< Only in the critic's batches.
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

/// The amplitude of the part of the error that repeats every 8 pixels, as upsampling's patterns do.
at::Tensor grid_loss(const at::Tensor& error);
/// Its amplitude round the highest frequency along both axes, as in Detail::checker.
at::Tensor checker_loss(const at::Tensor& error);

/// The side of the squares that these two pool over. Images' sides are multiples of it.
inline constexpr int kPooledSide = 32;
/// Both take the bands of `detail_bands`. This is the absolute difference of each band's amplitude
/// in each square, summed over the bands. A lack counts 1.25 times and an excess 0.75 times, or a
/// generator that is unsure would stay blurred.
at::Tensor band_loss(const Tensors& bands, const Tensors& target);
/// The root mean square difference of each square's Fourier magnitudes, in the two finest bands.
at::Tensor spectrum_loss(const Tensors& bands, const Tensors& target);
/// The three finest Laplacian bands of brightness and two opponent colours.
Tensors detail_bands(const at::Tensor& images);

struct Loss {
  at::Tensor total;  ///< The weighted sum.
  Parameters terms;  ///< Each one's mean over the batch, unweighted and detached.
  void add(const std::string& name, double weight, const at::Tensor& per_image);
};

/// Every term but the critic's. `lpips` may be null if its weight is 0.
Loss generator_loss(const at::Tensor& output, const Batch& batch, const LossOptions& options,
                    const Lpips* lpips = nullptr);

}  // namespace peri
