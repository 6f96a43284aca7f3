#include "metamer/contrast.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <format>

#include "features/steerable.hpp"

namespace peri {
namespace {

/// A tight frame of real bands: the highpass, every orientation of every octave, and the lowpass.
std::vector<Band> frame(int level, int levels, int orientations) {
  if (levels == 1) return {{Band::kPixels}, {}};
  if (level == levels - 1) return {{Band::kLowpass}, {}};
  std::vector<Band> bands;
  bands.reserve(orientations + 2);
  for (int k = 0; k < orientations; ++k) bands.push_back({Band::kOriented, k});
  if (level == 0) bands.push_back({Band::kHighpass});
  if (bands.size() % 2 == 1) bands.emplace_back();
  return bands;
}

/// Factors on the preconditioner, found by trial on photographs. Longer steps in the highpass leave
/// speckles; the lowpass is held by more statistics than its variance suggests.
double step_factor(Band band) {
  return band.kind == Band::kHighpass ? 0.2 : band.kind == Band::kLowpass ? 0.3 : 1;
}
constexpr double kVariancePower = 0.85;

/// Noise at full contrast is slower to organise into edges than it is to grow.
constexpr double kStartContrast = 0.5;

constexpr double kTiny = 1e-6;

/// What a level's bands must be multiplied by for the bank's adjoint to rebuild the image.
int level_gain(int level) { return 1 << (2 * level); }

at::Tensor within(const at::Tensor& planes, const Box& box) {
  return planes.slice(1, box.top, box.bottom).slice(2, box.left, box.right);
}

/// Folding gives the pixels that are the axis of a mirror half of what their neighbours get.
/// Without these weights every smooth step would draw a line round the image.
at::Tensor edge_weights(const PooledModel& model) {
  const Layout& layout = model.layout();
  const at::Tensor weights = at::ones({layout.image.size().height, layout.image.size().width});
  if (model.options().boundary == Boundary::kMirror && layout.levels.size() > 1)
    for (const int axis : {0, 1})
      for (const int end : {0, -1}) weights.select(axis, end).mul_(2);
  return weights.to(model.backend().device);
}

}  // namespace

Contrast::Contrast(const PooledModel& model, const at::Tensor& target, int channels)
    : model_(model),
      target_(target.cpu()),
      channels_(channels),
      bank_(model.layout().grid(), model.backend()),
      edges_(edge_weights(model)) {
  const int levels = static_cast<int>(model.layout().levels.size());
  const int orientations = model.options().orientations;
  for (int level = 0; const Layout::Level& place : model.layout().levels) {
    const std::vector<Band> bands = frame(level, levels, orientations);
    bank_.add_level(steerable_responses(bands, place.grid, orientations), place.region);
    std::vector<at::Tensor> variances, gains;
    for (int channel = 0; channel < channels; ++channel) {
      for (const Band band : bands) {
        const at::Tensor own = variance(channel, level, band);
        const bool noisy = band.kind == Band::kOriented || band.kind == Band::kHighpass;
        variances.push_back(noisy ? own : 0 * own);
        gains.push_back((own + kVarianceFloor).pow(kVariancePower) * step_factor(band));
      }
    }
    deviations_.push_back(at::stack(variances, 1).sqrt());
    gains_.push_back(blend(at::stack(gains, 1), level, 2) * level_gain(level));
    ++level;
  }
}

at::Tensor Contrast::values(int channel, const std::string& name) const {
  const int column = model_.catalog().find(Catalog::prefix(channel) + name);
  return column < 0 ? at::zeros({target_.size(0)}) : target_.select(1, column);
}

at::Tensor Contrast::variance(int channel, int level, Band band) const {
  const auto value = [&](const std::string& name) { return values(channel, name); };
  switch (band.kind) {
    case Band::kHighpass:
      return value("high_acov_x0_y0");
    case Band::kPixels:
    case Band::kLowpass:
      if (model_.options().model == VisualModel::kTexture)
        return value(std::format("linear_s{}_acov_x0_y0", level));
      return at::full({target_.size(0)}, kPlainMeanUnit * kPlainMeanUnit);
    case Band::kOriented:  // A model has one of these two.
      return value(std::format("real_s{}_k{}_variance", level, band.index)) +
             value(std::format("energy_s{}_k{}_mean", level, band.index)) / 2;
    default:
      return at::zeros({target_.size(0)});
  }
}

/// Like the model's spread, to [channels, bands, rows, columns], but as a mean of the power
/// -`power`. That stays near the least value: a flat window forbids the contrast that its neighbour
/// asks for.
at::Tensor Contrast::blend(const at::Tensor& values, int level, double power) const {
  const at::Tensor cover = model_.spread(at::ones({values.size(0), 1}), level);
  const at::Tensor inverse = model_.spread((values + kTiny).pow(-power), level).add_(kTiny);
  const at::Tensor mean = inverse.reciprocal_().mul_(cover).pow_(1 / power);
  return mean.mul_(cover).unflatten(0, {channels_, -1});
}

at::Tensor Contrast::noise(Rng& rng, Size size) const {
  const at::Tensor values = at::empty({channels_, size.height, size.width});
  std::generate_n(values.data_ptr<float>(), values.numel(), [&] { return rng.normal(); });
  return values.to(model_.backend().device);
}

at::Tensor Contrast::shaped_noise(Rng& rng) {
  const Layout& layout = model_.layout();
  bank_.apply(noise(rng, layout.grid()), bands_);
  for (int level = 0; at::Tensor& bands : bands_) {
    bands /= bands.square().mean({2, 3}, true).sqrt() + kTiny;
    bands *= blend(deviations_[level], level, 1) * (kStartContrast * level_gain(level));
    ++level;
  }
  const at::Tensor image = bank_.adjoint(bands_);

  // Where windows overlap, the flatter one says more about the luminance.
  const at::Tensor trust = (values(0, "pixel_variance") + kVarianceFloor).rsqrt().unsqueeze(1);
  std::vector<at::Tensor> means;
  means.reserve(channels_);
  for (int channel = 0; channel < channels_; ++channel)
    means.push_back(values(channel, "pixel_mean"));
  within(image, layout.levels[0].region) +=
      model_.spread(at::stack(means, 1) * trust, 0) / (model_.spread(trust, 0) + kTiny);
  return within(image, layout.image).contiguous();
}

at::Tensor Contrast::white_noise(Rng& rng) const {
  constexpr double kDeviation = 0.1;  // For the models that know no variance.
  at::Tensor image = noise(rng, model_.layout().image.size());
  const bool known = model_.options().model == VisualModel::kTexture;
  for (int channel = 0; channel < channels_; ++channel) {
    const auto average = [&](const char* name) {
      return values(channel, name).mean().item<double>();
    };
    const double guess = channel == 0 ? kDeviation : 0;
    const double deviation = known ? std::sqrt(average("pixel_variance")) : guess;
    image[channel].mul_(deviation).add_(average("pixel_mean"));
  }
  return image;
}

at::Tensor Contrast::precondition(const at::Tensor& gradient) {
  bank_.apply(model_.extend(gradient * edges_), bands_);
  for (std::size_t level = 0; level < bands_.size(); ++level) bands_[level] *= gains_[level];
  return model_.fold(bank_.adjoint(bands_)) * edges_;
}

}  // namespace peri
