#include "peri/sampling/sampler.hpp"

#include <algorithm>

#include "peri/core/error.hpp"

namespace peri {
namespace {

/// The density falls linearly from one region's rate to the next across each blend.
Mask foveated_mask(const RankMap& ranks, Size size, const SamplingOptions& options) {
  const VisualField field(size, options.viewing);
  const Regions& regions = options.regions;
  if (const double reach = field.max_eccentricity_deg(); reach <= regions.fovea_deg)
    throw UsageError(std::format(
        "the {}x{} image is all fovea: it reaches {:.1f} degrees and the fovea {}; change --ppd, "
        "--display, --gaze or --fovea-deg, or use --rate",
        size.width, size.height, reach, regions.fovea_deg));
  const auto near = static_cast<float>(options.near_rate / 100);
  const auto far = static_cast<float>(options.far_rate / 100);
  return ranks.varying(size, [&](int y, std::span<float> shares) {
    std::vector<float> fovea(size.width);
    field.inside(regions.fovea_deg, regions.blend_deg, 0, y, fovea);
    field.inside(regions.near_deg, regions.blend_deg, 0, y, shares);
    for (int x = 0; x < size.width; ++x)
      shares[x] = far + (near - far) * shares[x] + (1 - near) * fovea[x];
  });
}

}  // namespace

void SamplingOptions::validate() const {
  constexpr double kLeastRate = 0.01;  // Six samples in each tile of the pattern.
  if (rate && mask) throw OptionError("rate", "has no effect with --mask");
  if (rate) check_range("rate", *rate, kLeastRate, 100);
  if (mask && mask->count() == 0)
    throw OptionError("mask", "has no white pixels; white marks the pixels that are known");
  check_range("near_rate", near_rate, kLeastRate, 100);
  check_range("far_rate", far_rate, kLeastRate, 100);
  regions.validate();
  viewing.validate();
}

Sampler::Sampler(SamplingOptions options) : options_(std::move(options)) {
  options_.validate();
  if (!options_.mask) ranks_.emplace(options_.seed);
}

Sampler Sampler::looking_at(std::optional<Point> gaze) const {
  Sampler moved = *this;
  moved.options_.viewing.gaze = gaze;
  return moved;
}

Mask Sampler::mask(Size size) const {
  if (!ranks_) return options_.mask.value_or(Mask());
  Mask mask = options_.rate ? ranks_->uniform(size, *options_.rate)
                            : foveated_mask(*ranks_, size, options_);
  if (mask.count() == 0)
    throw Error(std::format("no sample falls in a {}x{} image at this rate; raise --rate",
                            size.width, size.height));
  return mask;
}

Mask Sampler::thinned(const Mask& mask, double percent) const {
  if (!ranks_) return mask;
  const Mask thin = mask & ranks_->uniform(mask.size(), percent);
  return thin.count() > 0 ? thin : mask;
}

}  // namespace peri
