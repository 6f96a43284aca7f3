#pragma once
#include <ATen/core/Tensor.h>

#include <functional>
#include <string>
#include <vector>

#include "peri/core/rng.hpp"
#include "peri/recon/model.hpp"
#include "tensor/conv.hpp"
#include "tensor/convert.hpp"

namespace peri {

/// A step of a network that looks only at nearby pixels, and so can run on one tile at a time.
struct Stage {
  static constexpr int kInterpolation = -1;  ///< As an input: RGB from 0 to 1, in float32.
  static constexpr int kMask = -2;           ///< As an input: one channel of 0 or 1, in float32.

  std::vector<int> inputs;  ///< Earlier stages, by index.
  int scale;                ///< Image pixels to one of its output's.
  int margin;  ///< How far it looks, in image pixels, rounded up to its coarsest resolution.
  std::function<at::Tensor(const Tensors&)> run;
};

/// A convolution's shape, and the deviation of its first weights.
struct Layer {
  std::string name;
  int in;
  int out;
  int side;
  double deviation;

  static Layer glorot(const std::string& name, int in, int out, int side);
  std::vector<std::int64_t> shape() const { return {out, in, side, side}; }
};

/// A generator as its stages. The last gives RGB from about 0 to 1, in float32.
struct Design {
  std::vector<Stage> stages;
  int multiple;  ///< An input's sides must be multiples of this.
};

/// Hands a design each convolution that it asks for. So one function both lists a network's layers
/// and builds it.
using LayerSource = std::function<Conv(const Layer&)>;
/// The layers that `build` asks for.
std::vector<Layer> list_layers(const std::function<void(const LayerSource&)>& build);
/// Gives each layer its own of `parameters`, in the type of `options`.
LayerSource layers_from(const Parameters& parameters, const c10::TensorOptions& options);
Safetensors::Arrays random_weights(const std::vector<Layer>& layers, Rng rng);

Design compact_design(const std::vector<int>& widths, c10::ScalarType type,
                      const LayerSource& layer);
Design paper_design(bool mask_input, c10::ScalarType type, const LayerSource& layer);

std::vector<Layer> layers_of(const Architecture& architecture);
int side_multiple(const Architecture& architecture);

class Network {
 public:
  /// Gradients flow back to `parameters`, which are on the device of `options` already.
  Network(const Architecture& architecture, const Parameters& parameters,
          const c10::TensorOptions& options);

  const std::vector<Stage>& stages() const { return design_.stages; }
  int multiple() const { return design_.multiple; }
  c10::Device device() const { return device_; }

  /// All stages on whole images.
  at::Tensor operator()(const at::Tensor& interpolation, const at::Tensor& mask) const;

 private:
  Design design_;
  c10::Device device_;
};

}  // namespace peri
