#pragma once
#include <string>
#include <vector>

#include "peri/calibration/report.hpp"

namespace peri {

/// Trials pooled by pair of images and eccentricity, with every metric's distances.
struct RatedPairs {
  struct Pair {
    std::string test;        ///< May be empty.
    std::string distortion;  ///< Likewise.
    std::string fold;
  };
  struct Metric {
    Calibration blank;                      ///< Its name, layers and viewing conditions.
    std::vector<Observation> observations;  ///< One for each pair.
  };

  std::vector<Pair> pairs;
  std::vector<Metric> metrics;
  std::vector<std::string> notes;
};

RatedPairs read_rated_pairs(const TrialOptions& trials, const MetricStudyOptions& options);

}  // namespace peri
