#include "metamer/ensemble.hpp"

#include <bit>
#include <cmath>

#include "peri/core/error.hpp"
#include "peri/image/io.hpp"
#include "peri/image/random.hpp"

namespace peri {
namespace {

bool is_snapshot_step(unsigned step) {
  return step == 0 || (std::has_single_bit(step) && std::countr_zero(step) % 2 == 0);
}

}  // namespace

Ensemble::Ensemble(const Image& original, const MongrelOptions& options, PooledModels& models,
                   std::optional<Point> gaze, const std::optional<ColorSpace>& space)
    : options_(options),
      parts_(original, options.color),
      targets_(parts_.split(original)),
      model_(&models.get(original.size(), targets_[0].channels(), gaze)) {
  if (const auto& start = options.start_image; start && start->size() != original.size())
    throw Error(std::format("the start image is {}x{}, but the original is {}x{}", start->width(),
                            start->height(), original.width(), original.height()));
  for (const Image& target : targets_) syntheses.emplace_back(*model_, target, space);
}

Rng Ensemble::rng(std::size_t part) const {
  return rng_for(targets_[part], options_.seed).fork(part);
}

MongrelResult Ensemble::afresh(const Progress& progress) {
  for (std::size_t i = 0; i < syntheses.size(); ++i)
    syntheses[i].start_from(options_.start_image
                                ? syntheses[i].pixels_of(parts_.split(*options_.start_image)[i])
                                : syntheses[i].noise(options_.resolved_start(), rng(i)));
  // A smooth sky is within the tolerance long before the windows' outlines have left it.
  return converge(options_.start_image ? 0 : 50, progress);
}

MongrelResult Ensemble::converge(int least_steps, const Progress& progress) {
  const int iterations = options_.resolved_iterations();
  const double tolerance = options_.resolved_tolerance();
  MongrelResult result;
  // Measuring the saved image costs half a step, so it is done only when the loss says that the
  // error may be low enough. Each miss tells how much further the loss has to fall.
  double worth_measuring = 4 * tolerance * tolerance;
  for (int steps = 0;; ++steps) {
    const double present = result.losses.emplace_back(loss());
    progress(steps, iterations, std::format("loss {:.2g}", present));
    if (options_.snapshots && is_snapshot_step(steps)) result.snapshots.push_back({steps, image()});
    if (steps >= least_steps && present <= worth_measuring) {
      if (take_image(result, tolerance); result.stop == Stop::kTolerance) break;
      worth_measuring = 0.98 * present * std::pow(tolerance / result.error.total, 2);
    }
    if (steps == iterations || !step()) {
      take_image(result, tolerance);
      break;
    }
  }
  progress(iterations, iterations);
  return result;
}

void Ensemble::take_image(MongrelResult& result, double tolerance) {
  result.image = image();
  const std::string& format = options_.format;
  const std::vector<Image> saved = parts_.split(
      format == ".png" ? result.image : decode_image(encode_image(result.image, format)));
  const double share = 1 / std::sqrt(count());  // For the root mean square over the parts.
  PooledError& all = result.error = {};
  for (std::size_t i = 0; i < saved.size(); ++i) {
    const PooledError part = syntheses[i].error(saved[i]);
    all.total = std::hypot(all.total, share * part.total);
    all.families.resize(part.families.size());
    for (auto sum = all.families.begin(); const auto& [name, value] : part.families)
      *sum = {name, std::hypot(sum->second, share * value)}, ++sum;
  }
  result.stop = all.total <= tolerance                                  ? Stop::kTolerance
                : result.iterations() == options_.resolved_iterations() ? Stop::kIterations
                                                                        : Stop::kStalled;
}

bool Ensemble::step() {
  bool moved = false;
  for (Synthesis& synthesis : syntheses) moved |= synthesis.step();
  return moved;
}

double Ensemble::loss() const {
  double sum = 0;
  for (const Synthesis& synthesis : syntheses) sum += synthesis.loss();
  return sum / count();
}

Image Ensemble::image() const {
  std::vector<Image> images;
  images.reserve(syntheses.size());
  for (const Synthesis& synthesis : syntheses) images.push_back(synthesis.image());
  return parts_.join(images).quantized();
}

}  // namespace peri
