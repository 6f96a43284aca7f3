#pragma once
#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "peri/weights/safetensors.hpp"

namespace peri {

inline constexpr const char* kDefaultBackbone = "vgg16";

/// Numbers for each channel of some layers, by the layer's name.
using ChannelValues = std::map<std::string, std::vector<float>>;

/// A pretrained VGG network, as data/backbones/NAME.json describes it.
struct Backbone {
  struct Block {
    int convolutions = 0;
    int width = 0;
  };
  /// The published file, of which only the start may be needed.
  struct Source {
    std::string path;  ///< Below the model hub's address. Its extension gives the format.
    std::size_t bytes = 0;
    std::string sha256;                ///< Of that many bytes.
    std::vector<std::string> tensors;  ///< Each convolution's weight, then its bias.
  };
  /// A value that the weights are known to hold, in the channel order given here.
  struct Landmark {
    std::string array;
    std::size_t index = 0;
    double value = 0;
  };

  std::string name;
  std::string description;
  std::string licence;
  std::vector<Block> blocks;
  /// The network sees (pixel * range - mean) / deviation, with channels in its own order.
  bool bgr = false;
  double range = 1;
  std::array<float, 3> mean = {0, 0, 0};
  std::array<float, 3> deviation = {1, 1, 1};
  Source source;
  std::vector<Landmark> landmarks;
  ChannelValues lpips;  ///< LPIPS's linear weights, if they were learned on this network.
  /// Over natural images, with average pooling, if they were measured for this network.
  ChannelValues channel_means, channel_deviations;

  static std::vector<std::string> names();
  /// Throws OptionError for a name that is not among `names`.
  static Backbone named(const std::string& name);

  /// "conv1_1", "conv1_2", "pool1", ...
  std::vector<std::string> layers() const;

  /// "conv1_1.weight", "conv1_1.bias" and so on, from the bytes of the published file. Throws
  /// Error, naming the cause, for any other file.
  Safetensors::Arrays extract(std::string_view bytes) const;
};

}  // namespace peri
