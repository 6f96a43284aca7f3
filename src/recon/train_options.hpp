#pragma once
#include "peri/recon/train.hpp"

namespace peri {

/// The options by their config keys, without the paths: a run may move.
Json recipe_of(const TrainOptions& options);

}  // namespace peri
