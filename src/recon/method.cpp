#include "peri/recon/method.hpp"

#include "peri/core/error.hpp"
#include "peri/sampling/interpolate.hpp"

namespace peri {

Image Method::operator()(const Image& image, const Mask& mask, const Sampler& sampler,
                         const Progress& progress) const {
  if (kind == MethodKind::kLinear) return interpolate_linear(image, mask);
  if (kind == MethodKind::kBlur) return interpolate_gaussian(image, mask);
  check_range("generators", std::ssize(generators), 1, 2);
  return generators.size() == 2
             ? reconstruct(generators[0], generators[1], image, mask, sampler, progress)
             : reconstruct(generators[0], image, mask, sampler, progress);
}

}  // namespace peri
