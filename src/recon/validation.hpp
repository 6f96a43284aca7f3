#pragma once
#include <vector>

#include "recon/examples.hpp"
#include "recon/network.hpp"

namespace peri {

struct Validation {
  struct Score {
    double rate = 0;
    double psnr_db = 0;  ///< The mean over the photographs.
    double gain_db = 0;  ///< Over linear interpolation.
  };
  std::vector<Score> scores;
  double gain_db = 0;  ///< The mean over the rates.
  Image preview;  ///< The first photograph: original, then interpolated and rebuilt at each rate.
};

Validation validate(const Network& network, const Examples& examples,
                    const std::vector<double>& rates);

}  // namespace peri
