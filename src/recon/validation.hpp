#pragma once
#include <vector>

#include "features/lpips.hpp"
#include "peri/image/bands.hpp"
#include "recon/examples.hpp"
#include "recon/network.hpp"

namespace peri {

struct Validation {
  struct Score {
    double rate = 0;
    double psnr_db = 0;  ///< The mean over the photographs.
    double gain_db = 0;  ///< Over linear interpolation.
    double lpips = 0;
    Detail detail;  ///< Over the original's.
  };
  std::vector<Score> scores;
  double gain_db = 0;           ///< The mean over the rates.
  std::optional<double> lpips;  ///< Likewise.
  Image preview;  ///< The first photograph: original, then interpolated and rebuilt at each rate.
};

Validation validate(const Network& network, const Examples& examples,
                    const std::vector<double>& rates, const std::optional<Lpips>& lpips);

}  // namespace peri
