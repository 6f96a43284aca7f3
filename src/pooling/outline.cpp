#include "peri/pooling/outline.hpp"

#include <array>

namespace peri {

Image outline_windows(const Image& image, const WindowOptions& options) {
  const int width = image.width(), height = image.height();
  const std::vector<Window> windows = make_windows(image.size(), options);
  std::vector<float> strongest = fovea_share(image.size(), options);
  std::vector<const Window*> owners(strongest.size());
  for (const Window& window : windows) {
    for (int y = window.box.top; y < window.box.bottom; ++y) {
      for (int x = window.box.left; x < window.box.right; ++x) {
        if (window.at(x, y) <= strongest[y * width + x]) continue;
        strongest[y * width + x] = window.at(x, y);
        owners[y * width + x] = &window;
      }
    }
  }

  constexpr std::array kOrange = {1.f, 0.55f, 0.f};
  const int thickness = 1 + std::max(width, height) / 1500;
  Image outlined = to_rgb(image);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const Window* owner = owners[y * width + x];
      if (owner != owners[y * width + std::min(x + thickness, width - 1)] ||
          owner != owners[std::min(y + thickness, height - 1) * width + x])
        std::ranges::copy(kOrange, outlined.pixel(x, y));
    }
  }
  return outlined;
}

}  // namespace peri
