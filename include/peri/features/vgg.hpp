#pragma once
#include <memory>

#include "peri/core/device.hpp"
#include "peri/core/progress.hpp"
#include "peri/weights/backbone.hpp"

namespace peri {

class VggNetwork;

/// The convolution layers of a VGG network, ready to run on a device. Copies share them.
class Vgg {
 public:
  /// "vgg16" or "vgg19" from the user's cache. The first use downloads it.
  static Vgg load(const std::string& name = kDefaultBackbone, const Device& device = {},
                  const Progress& download = {});
  /// `weights` are as Backbone::extract gives them.
  Vgg(const Backbone& backbone, const Safetensors::Arrays& weights, const Device& device = {});

  const Backbone& backbone() const;
  const VggNetwork& network() const { return *network_; }

 private:
  std::shared_ptr<const VggNetwork> network_;
};

}  // namespace peri
