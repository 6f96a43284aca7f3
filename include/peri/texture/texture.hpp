#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "peri/features/vgg.hpp"
#include "peri/image/mask.hpp"

namespace peri {

inline constexpr std::int64_t kMaxTexturePixels = 36'000'000;  ///< An 8K frame fits.

/// The two ways of Surace et al. (figure 2) to avoid a checkerboard.
enum class Remedy {
  kBlurredStart,  ///< Start from the guides, spread by a Gaussian.
  kTwoStep,       ///< Start from noise; halfway, blur with sigma 1 and go on without the guides.
};

struct TextureOptions {
  /// Share of pixels pinned to the exemplar; 0 is plain Gatys synthesis. The default is the
  /// detection threshold at 8 degrees (Surace et al., section 3.3).
  double guide_percent = 9.09;
  Remedy remedy = Remedy::kBlurredStart;
  std::uint64_t seed = 0;         ///< With the exemplar, decides the guides and the starting noise.
  std::optional<int> iterations;  ///< Evaluations of the loss and its gradient, at most.

  bool starts_from_noise() const { return guide_percent == 0 || remedy == Remedy::kTwoStep; }
  /// By default 80, or 400 from noise; our choice, not the paper's.
  int resolved_iterations() const;
  void validate() const;  ///< Throws OptionError naming the first bad field.
};

struct TextureResult {
  Image image;  ///< Like the exemplar in size, channels and bit depth, and rounded to that depth.
  Mask guides;  ///< Where it was pinned.
  Image start;  ///< What the optimiser began with.
  double loss = 0;                                           ///< The Gram loss of `image`.
  std::vector<std::pair<std::string, double>> layer_losses;  ///< Its terms.
  int iterations = 0;
  std::string stopped_by;  ///< "iterations", or "converged" if no step lowered the loss.
};

class GramLoss;

/// Guided Gatys synthesis (Surace et al., section 3.1). A result knows its exemplar only through
/// the Gram matrices and the guides.
class TextureSynthesizer {
 public:
  explicit TextureSynthesizer(const Vgg& vgg);

  /// One image of any size, on all threads.
  [[nodiscard]] TextureResult operator()(const Image& exemplar, const TextureOptions& options,
                                         const Progress& progress = {}) const;
  /// Patches of one size, each with an optimiser state of its own. A GPU takes them as a batch. On
  /// the CPU each has one thread, so a result depends neither on the others nor on the threads.
  [[nodiscard]] std::vector<TextureResult> patches(std::span<const Image> exemplars,
                                                   const TextureOptions& options) const;
  /// How many patches of this side keep the device busy.
  int batch_size(int side) const;

 private:
  std::shared_ptr<const GramLoss> loss_;
};

}  // namespace peri
