#include "metamer/synthesis.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/tensor.h>

#include "tensor/convert.hpp"

namespace peri {
namespace {

/// A long history always helps, but is read twice in every step.
int history_for(std::int64_t values) {
  return static_cast<int>(std::clamp<std::int64_t>(3'000'000 / values, 12, 40));
}

/// The weight of the mean square by which pixels overshoot the range. The statistics are those of
/// the clipped image, as it will be saved, so only this brings such a pixel back.
constexpr double kOvershootWeight = 0.3;

}  // namespace

Synthesis::Synthesis(PooledModel& model, const Image& original)
    : model_(model),
      bit_depth_(original.bit_depth()),
      space_(original, model.backend().device),
      periphery_(1 - at::tensor(fovea_share(original.size(), model.options().windows))
                         .view({original.height(), original.width()})
                         .to(model.backend().device)),
      fovea_(space_.pixels_of(original) * (1 - periphery_)),
      mismatch_(model, model.measure(space_.channels_of(original))),
      contrast_(model, mismatch_.target(), original.channels()) {}

void Synthesis::start_from(Start noise, Rng rng) {
  start_from(space_.to_pixels(noise == Start::kWhite ? contrast_.white_noise(rng)
                                                     : contrast_.shaped_noise(rng)));
}

void Synthesis::start_from(const Image& image) { start_from(space_.pixels_of(image)); }

void Synthesis::start_from(const at::Tensor& pixels) {
  const auto objective = [this](const at::Tensor& point, at::Tensor& gradient) {
    const double loss = evaluate(point[0], gradient);
    gradient = gradient.unsqueeze(0);
    return at::tensor(loss);
  };
  const auto preconditioner = [this](const at::Tensor& gradient) {
    const at::Tensor on_channels = space_.channel_gradient(gradient[0] * periphery_);
    return (space_.to_pixels(contrast_.precondition(on_channels)) * periphery_).unsqueeze(0);
  };
  optimizer_ = std::make_unique<Lbfgs>(fovea_.addcmul(pixels.clamp(0, 1), periphery_).unsqueeze(0),
                                       objective, preconditioner, history_for(pixels.numel()));
}

double Synthesis::evaluate(const at::Tensor& pixels, at::Tensor& gradient) {
  const at::Tensor clipped = pixels.clamp(0, 1), overshoot = pixels - clipped;
  at::Tensor on_moments;
  const double loss = mismatch_.loss(model_.measure(space_.to_channels(clipped)), on_moments);
  const double weight = kOvershootWeight / static_cast<double>(pixels.numel());
  gradient = space_.pixel_gradient(model_.gradient(on_moments));
  gradient.addcmul_(gradient, overshoot.sign().abs_(), -1).add_(overshoot, 2 * weight);
  return loss + weight * overshoot.flatten().dot(overshoot.flatten()).item<double>();
}

Image Synthesis::image() const { return to_image(optimizer_->points(), bit_depth_); }

PooledError Synthesis::error(const Image& image) {
  return mismatch_.error(model_.measure(space_.channels_of(image)));
}

}  // namespace peri
