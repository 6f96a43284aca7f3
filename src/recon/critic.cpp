#include "recon/critic.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/avg_pool2d.h>
#include <torch/csrc/autograd/autograd.h>

#include "tensor/resample.hpp"

namespace peri {

Critic::Critic(c10::ScalarType type, const LayerSource& layer) : type_(type) {
  int in = 3;
  for (const int out : {16, 32, 64, 128, 128}) {
    const std::string name = "block" + std::to_string(blocks_.size());
    blocks_.push_back({layer(Layer::glorot(name + ".first", in, out, 5)),
                       layer(Layer::glorot(name + ".second", out, out, 5)),
                       layer(Layer::glorot(name + ".shortcut", in, out, 1))});
    in = out;
  }
  output_ = layer(Layer::glorot("output", 4 * in, 1, 1));  // Linear in a patch's last 2x2 pixels.
}

Critic::Critic(const Parameters& parameters, const c10::TensorOptions& options)
    : Critic(options.dtype().toScalarType(), layers_from(parameters, options)) {}

std::vector<Layer> Critic::layers() {
  return list_layers([](const LayerSource& layer) { return Critic(at::kFloat, layer); });
}

at::Tensor Critic::seen_part(const at::Tensor& images) {
  at::Tensor part = images;
  for (const int axis : {2, 3})
    part = part.narrow(axis, part.size(axis) % kPatch / 2, part.size(axis) / kPatch * kPatch);
  return part;
}

at::Tensor Critic::operator()(const at::Tensor& images) const {
  constexpr float kLeak = 0.2f;
  at::Tensor x = seen_part(images)
                     .unflatten(3, {-1, kPatch})
                     .unflatten(2, {-1, kPatch})
                     .permute({0, 2, 4, 3, 5, 1})
                     .flatten(0, 2)
                     .to(type_)
                     .permute({0, 3, 1, 2});
  // The shortcut is linear, so it may follow the pooling, at a quarter of the cost.
  for (const auto& [first, second, shortcut] : blocks_)
    x = shortcut(at::avg_pool2d(x, 2), 1, at::avg_pool2d(second(first(x, kLeak), kLeak), 2));
  return output_(space_to_depth(x)).to(at::kFloat).reshape({images.size(0), -1}).mean(1);
}

at::Tensor gradient_penalty(const std::function<at::Tensor(const at::Tensor&)>& critic,
                            const at::Tensor& a, const at::Tensor& b, const at::Tensor& share) {
  const at::Tensor mixed = a.lerp(b, share.view({-1, 1, 1, 1})).detach().requires_grad_();
  const at::Tensor gradient =
      torch::autograd::grad({critic(mixed).sum()}, {mixed}, {},
                            /*retain_graph=*/true, /*create_graph=*/true)[0];
  return (gradient.norm(2, {1, 2, 3}) - 1).square().mean();
}

}  // namespace peri
