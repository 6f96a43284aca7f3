#include "texture/guides.hpp"

#include <cmath>
#include <numeric>

#include "peri/image/bands.hpp"

namespace peri {
namespace {

/// The mean of the guides' values, weighted by a Gaussian whose sigma is a multiple of their
/// spacing. Wider ones fill the gaps that random guides leave.
Image mean_of_guides(const Image& image, const Mask& guides, double spacings) {
  const auto count = static_cast<double>(guides.count());
  const double sigma =
      std::min(250.0, spacings * std::sqrt(static_cast<double>(guides.size().area()) / count));
  const Image values = masked(image, guides), weights = guides.to_image();
  Image sums = blur(values, sigma);
  const Image near = blur(weights, sigma), wide_sums = blur(values, 4 * sigma),
              wide = blur(weights, 4 * sigma);
  constexpr float kWide = 1e-3f, kGrey = 1e-12f;
  for (std::size_t i = 0; i < sums.values().size(); ++i) {
    const std::size_t pixel = i / image.channels();
    sums.values()[i] = (sums.values()[i] + kWide * wide_sums.values()[i] + kGrey / 2) /
                       (near.values()[pixel] + kWide * wide.values()[pixel] + kGrey);
  }
  return sums;
}

}  // namespace

Mask random_guides(Size size, double percent, Rng rng) {
  std::vector<int> pixels(size.area());
  std::iota(pixels.begin(), pixels.end(), 0);
  Mask guides(size);
  const int area = static_cast<int>(size.area());
  for (int i = 0; i < std::lround(percent / 100 * area); ++i) {
    std::swap(pixels[i], pixels[i + rng.below(area - i)]);
    guides.set(pixels[i] % size.width, pixels[i] / size.width);
  }
  return guides;
}

Guidance::Guidance(const Image& exemplar, const Mask& guides)
    : spread(mean_of_guides(exemplar, guides, 0.45)),
      contrast(Image::filled(exemplar.size(), 1, 0)),
      chroma(contrast) {
  const Image smooth = mean_of_guides(exemplar, guides, 1);
  const int channels = exemplar.channels();
  for (int y = 0; y < exemplar.height(); ++y) {
    for (int x = 0; x < exemplar.width(); ++x) {
      if (!guides(x, y)) continue;
      float mean = 0, power = 0;
      for (int c = 0; c < channels; ++c) {
        const float difference = exemplar.pixel(x, y)[c] - smooth.pixel(x, y)[c];
        mean += difference / channels, power += difference * difference / channels;
      }
      *contrast.pixel(x, y) = power;
      *chroma.pixel(x, y) = std::max(0.0f, power - mean * mean);
    }
  }
  for (Image* power : {&contrast, &chroma}) {
    *power = mean_of_guides(*power, guides, 1);
    for (float& value : power->values()) value = std::sqrt(value);
  }
}

}  // namespace peri
