#pragma once
#include <ATen/core/Tensor.h>

#include <vector>

#include "features/backend.hpp"
#include "features/filter_kernel.hpp"

namespace peri {

/// Filters an image in the frequency domain, onto its own grid or onto coarser ones.
class FilterBank {
 public:
  /// Images are [channels, height, width] on `grid`, whose sides are multiples of 16.
  FilterBank(Size grid, Backend backend);

  /// Adds a level. `responses` is complex, [filters, rows, columns] in FFT order, on a grid that
  /// holds the image's lowest frequencies; a response of 1 keeps their amplitude. Only `region` of
  /// that grid is computed. All sides and corners are multiples of 8.
  void add_level(const at::Tensor& responses, Box region);

  /// Sets each level's bands, [channels, 2 * filters, rows, columns] over its region: the real and
  /// the imaginary part of each filter in turn. Tensors from an earlier call are reused.
  void apply(const at::Tensor& image, std::vector<at::Tensor>& bands);

  /// The transpose of apply: from a gradient on the bands to one on the image.
  at::Tensor adjoint(const std::vector<at::Tensor>& bands);

 private:
  struct Level {
    Box region;
    std::vector<PackedFilter> packed;  // For the kernel.
    at::Tensor responses, bins;        // For the composed form: bins index the image's spectrum.
  };

  void apply_composed(const at::Tensor& image, std::vector<at::Tensor>& bands) const;
  at::Tensor adjoint_composed(const std::vector<at::Tensor>& bands) const;

  Backend backend_;
  Spectrum spectrum_;
  PackedFilter identity_;
  std::vector<Level> levels_;
};

}  // namespace peri
