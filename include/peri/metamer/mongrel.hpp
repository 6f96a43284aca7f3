#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "peri/core/progress.hpp"
#include "peri/features/pooled.hpp"

namespace peri {

enum class ColorMode {
  kJoint,     ///< Statistics of luma, of two chroma axes, and across those three.
  kRecolor,   ///< A grey mongrel with the original's own BT.601 chroma, as in the thesis.
  kChannels,  ///< Red, green and blue apart, which gives rainbows.
  kGray,      ///< A grey mongrel of the luma.
};

enum class Start {
  kShaped,  ///< The windows' means, plus noise with each band's pooled contrast.
  kWhite,   ///< White noise of the average mean and variance, as Freeman and Simoncelli use.
};

struct MongrelOptions {
  PooledOptions statistics;
  ColorMode color = ColorMode::kJoint;  ///< Has no effect on a grey image.
  std::optional<Start> start;        ///< Shaped, unless the model has no contrast to shape it by.
  std::optional<Image> start_image;  ///< Of the original's size. Takes the place of `start`.
  std::uint64_t seed = 0;            ///< Decides the noise, together with the original.
  std::optional<int> iterations;     ///< At most this many optimiser steps.
  std::optional<double> tolerance;   ///< Stop at this error; from noise, not before step 50.
  bool snapshots = false;            ///< Keep the images after 0, 1, 4, 16, 64... steps.
  std::string format = ".png";       ///< The error is that of a file of this kind.

  /// The fields, or their defaults for this model and pooling.
  Start resolved_start() const;
  int resolved_iterations() const;
  double resolved_tolerance() const;
  void validate() const;  ///< Throws OptionError naming the first bad field.
};

enum class Stop {
  kTolerance,   ///< The error is within the tolerance: it converged.
  kIterations,  ///< The steps ran out first.
  kStalled,     ///< No step lowered the loss any more.
};

struct Snapshot {
  int iteration = 0;
  Image image;
};

struct MongrelResult {
  Image image;        ///< Of the original's size and bit depth, and rounded to that.
  PooledError error;  ///< Of `image` as saved, in the statistics that its colour mode matches.
  Stop stop = Stop::kIterations;
  std::vector<double> losses;  ///< At the start and after each step; about the squared error.
  std::vector<Snapshot> snapshots;

  int iterations() const { return static_cast<int>(losses.size()) - 1; }
};

/// An image with the original's pooled statistics and its fovea. Outside the fovea it knows the
/// original only through those statistics, apart from the chroma of ColorMode::kRecolor.
[[nodiscard]] MongrelResult make_mongrel(const Image& original, const MongrelOptions& options,
                                         const Device& device = {}, const Progress& progress = {});

}  // namespace peri
