#pragma once
#include <memory>

#include "peri/core/device.hpp"
#include "peri/core/progress.hpp"
#include "peri/image/mask.hpp"
#include "peri/recon/model.hpp"
#include "peri/sampling/sampler.hpp"

namespace peri {

class Network;

/// A model, ready to run on a device.
class Generator {
 public:
  explicit Generator(const Model& model, const Device& device = {});
  const Network& network() const { return *network_; }

 private:
  std::shared_ptr<const Network> network_;
};

// Both rebuild an image from the pixels of `mask`, which came from `sampler`, and read no others.
// The fovea stays exact, and so does any other fully sampled area.

/// One generator serves the whole periphery.
[[nodiscard]] Image reconstruct(const Generator& generator, const Image& image, const Mask& mask,
                                const Sampler& sampler, const Progress& progress = {});

/// As in Surace et al.: each generator sees its own region's density, and they are blended at the
/// border between them.
[[nodiscard]] Image reconstruct(const Generator& near, const Generator& far, const Image& image,
                                const Mask& mask, const Sampler& sampler,
                                const Progress& progress = {});

}  // namespace peri
