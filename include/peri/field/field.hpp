#pragma once
#include <optional>
#include <span>

#include "peri/core/geometry.hpp"

namespace peri {

/// A flat screen with square pixels, seen from straight in front of its centre. The default is the
/// one of Surace et al.
struct Display {
  int width_px = 3840;
  int height_px = 2160;
  double width_cm = 60;
  double distance_cm = 70;
  void validate() const;
};

/// How an image is seen.
struct Viewing {
  Display display;            ///< The image is centred on it, as large as fits.
  bool native = false;        ///< Show it pixel for pixel instead.
  std::optional<double> ppd;  ///< Replaces the display: this many pixels per degree everywhere.
  std::optional<Point> gaze;  ///< On or off the image; its centre by default.
  void validate() const;
};

/// Where each pixel of one image falls in the visual field.
class VisualField {
 public:
  VisualField(Size size, const Viewing& viewing);

  Size size() const { return size_; }

  /// The angle between the rays from the eye to `pixel` and to the gaze.
  double eccentricity_deg(Point pixel) const;
  /// The image's pixels in a degree at the centre of the screen.
  double central_ppd() const;
  /// Of the farthest corner.
  double max_eccentricity_deg() const;

  /// Fills `weights` for the pixels from (x, y) rightwards: 1 up to `border_deg`, then falling
  /// linearly to 0 over `blend_deg`.
  void inside(double border_deg, double blend_deg, int x, int y, std::span<float> weights) const;

 private:
  Size size_;
  Point gaze_;
  std::optional<double> ppd_;
  double distance_px_;  ///< From the eye to the screen, in pixels of the image.
};

/// The fovea, near and far periphery (Surace et al., section 4.4).
struct Regions {
  double fovea_deg = 8;  ///< Where the fovea ends.
  double near_deg = 14;  ///< Where the near periphery ends.
  double blend_deg = 1;  ///< Each region fades out over this much beyond its border; our choice.
  void validate() const;
};

}  // namespace peri
