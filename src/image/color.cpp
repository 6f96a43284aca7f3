#include "peri/image/color.hpp"

#include <algorithm>

#include "peri/core/error.hpp"
#include "peri/core/parallel.hpp"

namespace peri {
namespace {

/// Written as differences from green, so that grey stays exactly as it is.
float luma_of(const float* rgb) {
  return rgb[1] + kLumaWeights[0] * (rgb[0] - rgb[1]) + kLumaWeights[2] * (rgb[2] - rgb[1]);
}

}  // namespace

Image luma(const Image& image) {
  if (image.channels() == 1) return image;
  Image gray(image.size(), 1, image.bit_depth());
  parallel_rows(image.height(), [&](int y) {
    for (int x = 0; x < image.width(); ++x) *gray.pixel(x, y) = luma_of(image.pixel(x, y));
  });
  return gray;
}

bool is_gray(const Image& image) {
  const auto values = image.values();
  for (std::size_t i = 0; image.channels() == 3 && i < values.size(); i += 3)
    if (values[i] != values[i + 1] || values[i] != values[i + 2]) return false;
  return true;
}

Image recolor(const Image& gray, const Image& color) {
  if (gray.channels() != 1 || color.channels() != 3 || gray.size() != color.size())
    throw Error("recolouring needs a grey and a colour image of one size");
  Image result(color.size(), 3, color.bit_depth());
  parallel_rows(color.height(), [&](int y) {
    for (int x = 0; x < color.width(); ++x) {
      const float* rgb = color.pixel(x, y);
      const float before = luma_of(rgb), after = std::clamp(*gray.pixel(x, y), 0.f, 1.f);
      float strength = 1;
      for (int c = 0; c < 3; ++c) {
        const float chroma = rgb[c] - before, room = chroma > 0 ? 1 - after : after;
        if (strength * std::abs(chroma) > room) strength = room / std::abs(chroma);
      }
      for (int c = 0; c < 3; ++c) result.pixel(x, y)[c] = after + strength * (rgb[c] - before);
    }
  });
  return result;
}

}  // namespace peri
