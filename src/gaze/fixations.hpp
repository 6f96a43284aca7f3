#pragma once
#include <vector>

#include "gaze/samples.hpp"

namespace peri {

/// An eye does not leave a place and come back in less time, nor is a shorter stay a fixation.
inline constexpr double kShortestGlanceS = 0.06;

/// Consecutive samples at one place: a fixation, or a step of a saccade or a pursuit.
struct Stay {
  double start = 0;  ///< As GazeSample::when.
  Point mean;
  double samples = 1;
  double duration_s = 0;
};

/// As GazeOptions::radius describes it, for samples in pixels of `frame`.
double default_radius(const std::vector<GazeSample>& samples, Size frame);

/// A stay lasts while samples lie within `radius` of its mean, or come back within a glance.
std::vector<Stay> find_stays(const std::vector<GazeSample>& samples, double radius);

}  // namespace peri
