#include "peri/metamer/mongrel.hpp"

#include "metamer/ensemble.hpp"
#include "peri/core/error.hpp"
#include "tensor/device.hpp"

namespace peri {

Start MongrelOptions::resolved_start() const {
  return start.value_or(statistics.model == VisualModel::kLuminance ? Start::kWhite
                                                                    : Start::kShaped);
}

int MongrelOptions::resolved_iterations() const {
  return iterations.value_or(statistics.windows.pooling == Pooling::kGlobal ? 600 : 200);
}

double MongrelOptions::resolved_tolerance() const {
  if (tolerance) return *tolerance;
  if (statistics.windows.pooling == Pooling::kGlobal) return 0.0001;
  return statistics.model == VisualModel::kTexture ? 0.045 : 0.01;
}

void MongrelOptions::validate() const {
  statistics.validate();
  check_range("iterations", resolved_iterations(), 0, 1'000'000);
  check_range("tolerance", resolved_tolerance(), 0, 1);
}

MongrelResult make_mongrel(const Image& original, const MongrelOptions& options,
                           const Device& device, const Progress& progress) {
  options.validate();
  PooledModels models(options.statistics, {tensor_options(device).device()});
  return Ensemble(original, options, models).afresh(progress);
}

}  // namespace peri
