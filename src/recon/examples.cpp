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

enum Stream : std::uint64_t { kPatternStream, kOrderStream, kExampleStream, kCriticStream };

double log_uniform(Rng& rng, double low, double high) {
  return low * std::pow(high / low, rng.uniform());
}

Image random_crop(const Photo& photo, const ExampleOptions& options, Rng& rng) {
  double zoom = log_uniform(rng, options.min_zoom, options.max_zoom);
  if (options.unzoomed > 0 && rng.uniform() < options.unzoomed) zoom = 1;
  const int side = std::min(
      {static_cast<int>(std::lround(options.crop / zoom)), photo.size.width, photo.size.height});
  return resize(photo.crop(random_square(photo.size, side, rng)), {options.crop, options.crop});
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

}  // namespace

Examples::Examples(const TrainOptions& options, const PhotoSplit& split)
    : options_(options.examples),
      rng_(options.seed),
      training_(split.training, options_.crop),
      synthesized_share_(options.critic.synthesized_share),
      fingerprint_(split.fingerprint),
      validation_(split.centers),
      pool_(static_cast<int>(std::min<std::int64_t>(
          training_.count(), Photos::kMostKeptBytes / (4 * split.mean_area)))),
      order_(split.training.size()) {
  if (pool_ < training_.count())
    rounds_ = static_cast<int>(
        std::clamp<std::int64_t>(split.mean_area / (16 * options_.crop * options_.crop), 1, 256));
  if (!options.critic.synth_data.empty())
    fingerprint_ += twins_.emplace(options.critic.synth_data, options).fingerprint();
  Rng seeds = rng_.fork(kPatternStream);
  for (int i = 0; i < kPatterns; ++i) ranks_.emplace_back(seeds.next());
}

std::vector<Example> Examples::batch(int step) {
  return make_all(step, rng_.fork(kExampleStream),
                  [&](int photo, Rng& rng) { return from_photo(photo, rng); });
}

std::vector<Example> Examples::critic_batch(int step, int turn) {
  return make_all(step, rng_.fork(kCriticStream).fork(turn), [&](int photo, Rng& rng) {
    if (twins_) return from_twins(*twins_, rng);
    Example example = from_photo(photo, rng);
    example.real = example.truth;
    return example;
  });
}

std::vector<Example> Examples::make_all(int step, const Rng& stream,
                                        const std::function<Example(int, Rng&)>& make) {
  const std::int64_t first = std::int64_t{step} * options_.batch;
  std::vector<int> photos(options_.batch);
  for (int i = 0; i < options_.batch; ++i) photos[i] = photo_at(first + i);
  std::vector<Example> examples(options_.batch);
  parallel_for(options_.batch, [&](std::int64_t i) {
    Rng rng = stream.fork(first + i);
    examples[i] = make(photos[i], rng);
  });
  return examples;
}

int Examples::photo_at(std::int64_t index) {
  const std::int64_t per_epoch = std::int64_t{training_.count()} * rounds_;
  if (const std::int64_t epoch = index / per_epoch; epoch != epoch_) {
    epoch_ = epoch;
    std::iota(order_.begin(), order_.end(), 0);
    rng_.fork(kOrderStream).fork(epoch).shuffle(order_);
  }
  const std::int64_t place = index % per_epoch;
  const std::int64_t first = place / rounds_ / pool_ * pool_;
  return order_[first + (place - first * rounds_) %
                            std::min<std::int64_t>(pool_, training_.count() - first)];
}

Example Examples::from_photo(int photo_index, Rng& rng) {
  for (int tried = 0; tried < training_.count(); ++tried) {
    const auto photo = training_.get((photo_index + tried) % training_.count());
    if (!photo) continue;
    Image truth = random_crop(*photo, options_, rng);
    if (options_.augment) truth = augmented(truth, rng);
    Mask mask =
        make_mask(truth.size(), log_uniform(rng, options_.min_rate, options_.max_rate), rng);
    return sampled(std::move(truth), std::move(mask));
  }
  throw Error("no photograph is left to train on: all others are damaged or smaller than --crop");
}

Example Examples::from_twins(const Twins& twins, Rng& rng) {
  const double percent = log_uniform(rng, options_.min_rate, options_.max_rate);
  auto [natural, synthesized] =
      twins.draw(percent, rng, std::bind_front(&Photos::complain, &training_));
  if (options_.augment) {
    Rng alike = rng;
    natural = augmented(natural, rng);
    synthesized = augmented(synthesized, alike);
  }
  Example example = sampled(natural, make_mask(natural.size(), percent, rng));
  example.real = std::move(rng.uniform() < synthesized_share_ ? synthesized : natural);
  return example;
}

Mask Examples::make_mask(Size size, double percent, Rng& rng) const {
  const int shift = rng.below(RankMap::kCount);
  const RankMap ranks =
      ranks_[rng.below(kPatterns)].shifted(shift % RankMap::kSide, shift / RankMap::kSide);
  return rng.uniform() < options_.irregular ? irregular_mask(ranks, size, percent, rng)
                                            : ranks.uniform(size, percent);
}

std::vector<Example> Examples::validation(double rate) const {
  std::vector<Example> examples;
  examples.reserve(validation_.size());
  for (const Image& center : validation_)
    examples.push_back(sampled(center, ranks_[0].uniform(center.size(), rate)));
  return examples;
}

}  // namespace peri
