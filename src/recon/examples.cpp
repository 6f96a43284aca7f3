#include "recon/examples.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"
#include "peri/sampling/interpolate.hpp"

namespace peri {
namespace {

constexpr int kPatterns = 8;  // Enough that a network cannot learn where the samples are.
constexpr int kValidationSide = 384;

enum Stream : std::uint64_t { kPatternStream, kOrderStream, kExampleStream };

double log_uniform(Rng& rng, double low, double high) {
  return low * std::pow(high / low, rng.uniform());
}

Image random_crop(const Photo& photo, const ExampleOptions& options, Rng& rng) {
  const double zoom = log_uniform(rng, options.min_zoom, options.max_zoom);
  const int side = std::min(
      {static_cast<int>(std::lround(options.crop / zoom)), photo.size.width, photo.size.height});
  const int left = rng.below(photo.size.width - side + 1);
  const int top = rng.below(photo.size.height - side + 1);
  return resize(photo.crop({left, top, left + side, top + side}), {options.crop, options.crop});
}

/// Pictures stay upright more often than not, since horizons and walls are worth knowing about.
Image augmented(const Image& image, Rng& rng) {
  const bool mirror = rng.below(2) == 0;
  const bool transpose = rng.below(4) == 0;
  const bool grey = rng.below(16) == 0;
  std::vector<int> channels = {0, 1, 2};
  if (rng.below(4) == 0) rng.shuffle(channels);
  Image result(image.size(), 3);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const int u = mirror ? image.width() - 1 - x : x;
      const float* from = transpose ? image.pixel(y, u) : image.pixel(u, y);
      for (int c = 0; c < 3; ++c) result.pixel(x, y)[c] = from[channels[grey ? 1 : c]];
    }
  }
  return result;
}

Example sampled(Image truth, Mask mask) {
  if (mask.count() == 0) mask.set(mask.width() / 2, mask.height() / 2);
  Image interpolation = interpolate_linear(truth, mask);
  return {std::move(truth), std::move(mask), std::move(interpolation)};
}

/// The masks that users bring, and the blends between regions.
Mask irregular_mask(const RankMap& ranks, Size size, double percent, Rng& rng) {
  const int kind = rng.below(4);
  if (kind < 2) {
    const double angle = rng.uniform(0, 2 * std::numbers::pi);
    const double blend = log_uniform(rng, 4, 128);
    const double dense = std::min(100.0, percent * log_uniform(rng, 4, 32));
    return ranks.varying(size, [&](int y, std::span<float> shares) {
      for (int x = 0; x < size.width; ++x) {
        const double along =
            (x - size.center().x) * std::cos(angle) + (y - size.center().y) * std::sin(angle);
        shares[x] = static_cast<float>(
            std::lerp(percent, dense, std::clamp(along / blend, 0.0, 1.0)) / 100);
      }
    });
  }
  const int period = static_cast<int>(std::lround(std::sqrt(100 / percent)));
  const int left = rng.below(period);
  const int top = rng.below(period);
  Mask mask(size);
  for (int y = 0; y < size.height; ++y)
    for (int x = 0; x < size.width; ++x)
      mask.set(x, y,
               kind == 2 ? rng.uniform(0, 100) < percent : x % period == left && y % period == top);
  return mask;
}

Error nothing_usable(const char* purpose, Photos& photos) {
  const auto complaints = photos.take_complaints();
  return Error(std::format("no photograph is fit for {}{}", purpose,
                           complaints.empty() ? "" : "; " + complaints.front()));
}

}  // namespace

Examples::Examples(const TrainOptions& options, const PhotoSplit& split)
    : options_(options.examples),
      rng_(options.seed),
      training_(split.training, options_.crop),
      validation_(split.validation, options_.crop),
      order_(split.training.size()) {
  Rng seeds = rng_.fork(kPatternStream);
  for (int i = 0; i < kPatterns; ++i) ranks_.emplace_back(seeds.next());
}

std::vector<Example> Examples::batch(int step) {
  const std::int64_t first = std::int64_t{step} * options_.batch;
  std::vector<int> photos;
  for (std::int64_t index = first; index < first + options_.batch; ++index) {
    if (const std::int64_t epoch = index / training_.count(); epoch != epoch_) {
      epoch_ = epoch;
      std::iota(order_.begin(), order_.end(), 0);
      rng_.fork(kOrderStream).fork(epoch).shuffle(order_);
    }
    photos.push_back(order_[index % training_.count()]);
  }
  std::vector<Example> examples(options_.batch);
  parallel_for(options_.batch, [&](std::int64_t i) { examples[i] = make(first + i, photos[i]); });
  return examples;
}

Example Examples::make(std::int64_t index, int photo_index) {
  Rng rng = rng_.fork(kExampleStream).fork(index);
  for (int tried = 0; tried < training_.count(); ++tried) {
    const auto photo = training_.get((photo_index + tried) % training_.count());
    if (!photo) continue;
    Image truth = random_crop(*photo, options_, rng);
    if (options_.augment) truth = augmented(truth, rng);
    return sampled(std::move(truth), make_mask(rng));
  }
  throw nothing_usable("training", training_);
}

Mask Examples::make_mask(Rng& rng) const {
  const Size size{options_.crop, options_.crop};
  const double percent = log_uniform(rng, options_.min_rate, options_.max_rate);
  const int shift = rng.below(RankMap::kCount);
  const RankMap ranks =
      ranks_[rng.below(kPatterns)].shifted(shift % RankMap::kSide, shift / RankMap::kSide);
  return rng.uniform() < options_.irregular ? irregular_mask(ranks, size, percent, rng)
                                            : ranks.uniform(size, percent);
}

std::vector<Example> Examples::validation(double rate) {
  std::vector<Example> examples;
  for (int i = 0; i < validation_.count(); ++i) {
    const auto photo = validation_.get(i);
    if (!photo) continue;
    const int side = std::min({kValidationSide, photo->size.width, photo->size.height});
    const int left = (photo->size.width - side) / 2;
    const int top = (photo->size.height - side) / 2;
    examples.push_back(sampled(photo->crop({left, top, left + side, top + side}),
                               ranks_[0].uniform({side, side}, rate)));
  }
  if (examples.empty()) throw nothing_usable("validation (see --val-data)", validation_);
  return examples;
}

std::vector<std::string> Examples::take_complaints() {
  std::vector<std::string> complaints = training_.take_complaints();
  std::ranges::move(validation_.take_complaints(), std::back_inserter(complaints));
  return complaints;
}

}  // namespace peri
