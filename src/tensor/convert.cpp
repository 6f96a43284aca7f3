#include "tensor/convert.hpp"

#include <ATen/ops/from_blob.h>

namespace peri {

at::Tensor as_tensor(const Image& image) {
  return at::from_blob(const_cast<float*>(image.row(0)),
                       {1, image.height(), image.width(), image.channels()}, at::kFloat)
      .permute({0, 3, 1, 2});
}

at::Tensor as_tensor(const Mask& mask) {
  return at::from_blob(const_cast<std::uint8_t*>(mask.row(0)), {1, 1, mask.height(), mask.width()},
                       at::kByte);
}

Image to_image(const at::Tensor& tensor, int bit_depth) {
  Image image({static_cast<int>(tensor.size(3)), static_cast<int>(tensor.size(2))},
              static_cast<int>(tensor.size(1)), bit_depth);
  as_tensor(image).copy_(tensor.detach()).clamp_(0, 1);
  return image;
}

Parameters to_parameters(const Safetensors::Arrays& arrays, c10::Device device) {
  Parameters parameters;
  for (const auto& [name, array] : arrays)
    parameters[name] =
        at::from_blob(const_cast<float*>(array.values.data()), array.shape, at::kFloat)
            .to(device, at::kFloat, /*non_blocking=*/false, /*copy=*/true);
  return parameters;
}

Safetensors::Arrays to_arrays(const Parameters& parameters) {
  Safetensors::Arrays arrays;
  for (const auto& [name, parameter] : parameters) {
    const at::Tensor tensor = parameter.detach().cpu().contiguous();
    const float* values = tensor.data_ptr<float>();
    arrays[name] = {tensor.sizes().vec(), {values, values + tensor.numel()}};
  }
  return arrays;
}

}  // namespace peri
