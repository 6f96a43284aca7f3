#include "peri/metamer/mongrel.hpp"
#include "peri/image/random.hpp"

#include <bit>
#include <cmath>
#include <deque>

#include "metamer/parts.hpp"
#include "metamer/synthesis.hpp"
#include "peri/core/error.hpp"
#include "peri/image/io.hpp"
#include "tensor/device.hpp"

namespace peri {
namespace {

/// The syntheses of an image's parts, which advance in step.
class Ensemble {
 public:
  Ensemble(const Image& original, const MongrelOptions& options, const Device& device)
      : parts_(original, options.color) {
    const std::vector<Image> targets = parts_.split(original);
    model_.emplace(original.size(), targets[0].channels(), options.statistics,
                   Backend{tensor_options(device).device()});
    for (std::size_t i = 0; i < targets.size(); ++i) {
      Synthesis& synthesis = syntheses_.emplace_back(*model_, targets[i]);
      if (options.start_image) {
        synthesis.start_from(parts_.split(*options.start_image)[i]);
      } else {
        synthesis.start_from(options.resolved_start(), rng_for(targets[i], options.seed).fork(i));
      }
    }
  }

  bool step() {
    bool moved = false;
    for (Synthesis& synthesis : syntheses_) moved |= synthesis.step();
    return moved;
  }

  double loss() const {
    double sum = 0;
    for (const Synthesis& synthesis : syntheses_) sum += synthesis.loss();
    return sum / count();
  }

  Image image() const {
    std::vector<Image> images;
    images.reserve(syntheses_.size());
    for (const Synthesis& synthesis : syntheses_) images.push_back(synthesis.image());
    return parts_.join(images).quantized();
  }

  /// The root mean square over the parts.
  PooledError error(const Image& image) {
    const std::vector<Image> images = parts_.split(image);
    const double share = 1 / std::sqrt(count());
    PooledError all;
    for (std::size_t i = 0; i < images.size(); ++i) {
      const PooledError part = syntheses_[i].error(images[i]);
      all.total = std::hypot(all.total, share * part.total);
      all.families.resize(part.families.size());
      for (auto sum = all.families.begin(); const auto& [name, value] : part.families)
        *sum = {name, std::hypot(sum->second, share * value)}, ++sum;
    }
    return all;
  }

 private:
  double count() const { return static_cast<double>(syntheses_.size()); }

  Parts parts_;
  std::optional<PooledModel> model_;
  std::deque<Synthesis> syntheses_;
};

bool is_snapshot_step(unsigned step) {
  return step == 0 || (std::has_single_bit(step) && std::countr_zero(step) % 2 == 0);
}

}  // namespace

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
  if (const auto& start = options.start_image; start && start->size() != original.size())
    throw Error(std::format("the start image is {}x{}, but the original is {}x{}", start->width(),
                            start->height(), original.width(), original.height()));
  const int iterations = options.resolved_iterations();
  const double tolerance = options.resolved_tolerance();
  // A smooth sky is within the tolerance long before the windows' outlines have left it.
  const int least_steps = options.start_image ? 0 : 50;

  Ensemble ensemble(original, options, device);
  MongrelResult result;
  const auto converged = [&] {
    result.image = ensemble.image();
    const bool exact = options.format == ".png";
    result.error = ensemble.error(exact ? result.image
                                        : decode_image(encode_image(result.image, options.format)));
    return result.error.total <= tolerance;
  };
  // Measuring the saved image costs half a step, so it is done only when the loss says that the
  // error may be low enough. Each miss tells how much further the loss has to fall.
  double worth_measuring = 4 * tolerance * tolerance;
  for (int step = 0;; ++step) {
    const double loss = result.losses.emplace_back(ensemble.loss());
    progress(step, iterations, std::format("loss {:.2g}", loss));
    if (options.snapshots && is_snapshot_step(step))
      result.snapshots.push_back({step, ensemble.image()});
    if (step >= least_steps && loss <= worth_measuring) {
      if (converged()) break;
      worth_measuring = 0.98 * loss * std::pow(tolerance / result.error.total, 2);
    }
    if (step == iterations || !ensemble.step()) {
      converged();
      break;
    }
  }
  result.stop = result.error.total <= tolerance     ? Stop::kTolerance
                : result.iterations() == iterations ? Stop::kIterations
                                                    : Stop::kStalled;
  progress(iterations, iterations);
  return result;
}

}  // namespace peri
