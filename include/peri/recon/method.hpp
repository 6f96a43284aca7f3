#pragma once
#include <vector>

#include "peri/recon/reconstruct.hpp"

namespace peri {

enum class MethodKind {
  kNetwork,
  kLinear,  ///< Delaunay interpolation.
  kBlur,    ///< Gaussian interpolation.
};

/// Any way to rebuild an image from its samples.
struct Method {
  MethodKind kind = MethodKind::kNetwork;
  std::vector<Generator> generators;  ///< kNetwork: one, or a near and a far one.

  [[nodiscard]] Image operator()(const Image& image, const Mask& mask, const Sampler& sampler,
                                 const Progress& progress = {}) const;
};

}  // namespace peri
