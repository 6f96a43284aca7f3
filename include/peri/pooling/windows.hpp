#pragma once
#include <optional>
#include <vector>

#include "peri/core/geometry.hpp"

namespace peri {

enum class Pooling {
  kFoveated,  ///< Log-polar windows that grow with their distance from the gaze.
  kGlobal,    ///< One window over the whole image: Portilla and Simoncelli's texture model.
};

/// The defaults are Freeman and Simoncelli's. Global pooling reads none of the other fields.
struct WindowOptions {
  Pooling pooling = Pooling::kFoveated;
  double scale = 0.5;    ///< A window's radial width at half height, over its eccentricity.
  double aspect = 2;     ///< Its radial width over its width along the ring.
  double overlap = 0.5;  ///< The share of the step between neighbours over which they cross-fade.
  std::optional<Point> gaze;    ///< On or off the image; its centre by default.
  std::optional<double> fovea;  ///< Radius in pixels; 1.25% of the mean side by default.
  void validate() const;        ///< Throws OptionError naming the first bad field.
};

/// One pooling region, stored over its own bounding box.
struct Window {
  int ring = 0;   ///< From the fovea outward.
  int angle = 0;  ///< Clockwise, from the left of the gaze.
  Box box;
  std::vector<float> weights;  ///< Row by row over `box`.

  /// The weight at a pixel inside `box`.
  float& at(int x, int y) { return weights[index(x, y)]; }
  float at(int x, int y) const { return weights[index(x, y)]; }
  double mass() const;  ///< The sum of the weights.
  Point centroid() const;

 private:
  std::size_t index(int x, int y) const {
    return static_cast<std::size_t>(y - box.top) * box.size().width + (x - box.left);
  }
};

/// The windows that touch an image of this size, by angle and then by ring. Outside the fovea their
/// weights sum to 1 at every pixel. Throws if the whole image is fovea.
[[nodiscard]] std::vector<Window> make_windows(Size size, const WindowOptions& options);

/// For each pixel, row by row, the share that no window covers: 1 in the fovea and 0 outside.
[[nodiscard]] std::vector<float> fovea_share(Size size, const WindowOptions& options);

/// The window one pyramid level down: blurred by [1 4 6 4 1] / 16, mirrored at the edges of `grid`,
/// and kept at even rows and columns.
[[nodiscard]] Window halve(const Window& window, Size grid);

}  // namespace peri
