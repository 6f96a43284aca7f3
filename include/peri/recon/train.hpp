#pragma once
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "peri/core/device.hpp"
#include "peri/core/progress.hpp"
#include "peri/features/vgg.hpp"
#include "peri/recon/model.hpp"

namespace peri {

/// How photographs become examples.
struct ExampleOptions {
  int per_class = 0;  ///< Take this many seeded photographs from each subfolder; 0 takes all.
  int batch = 8;
  int crop = 96;          ///< Side of an example, in pixels.
  double min_rate = 0.4;  ///< Each example's percentage of samples is log-uniform from this...
  double max_rate = 30;   ///< ...to this.
  double min_zoom = 1;    ///< Photographs are enlarged by a log-uniform factor from this...
  double max_zoom = 1;    ///< ...to this.
  double unzoomed = 0;    ///< Share of crops that are not resampled, since any zoom softens them.
  double irregular = 0;   ///< Share of masks that are white noise, a grid, or a ramp of density.
  bool augment = false;   ///< Mirror and transpose crops, shuffle their channels, make some grey.
  void validate() const;
};

/// The generator's loss, on values from -1 to 1 (Surace et al., section 4.3).
struct LossOptions {
  double l2_weight = 1;
  double laplacian_weight = 0;
  int laplacian_peak = 0;  ///< The level that counts most: 0 is the paper's H, and 3 its M.
  double dot_weight = 0;   ///< Ours: how much a sample may not stand out from its surroundings.
  /// Ours: divide each example's loss by its interpolation's error, so that all densities and
  /// contrasts count alike, as they do in mean PSNR.
  bool balance = false;
  double l1_weight = 0;
  double lpips_weight = 0;
  /// Ours: use only the first so many of its five layers. The deep ones' gradient is mostly noise.
  int lpips_layers = 5;
  /// Ours: each fine band's amplitude in every 32-pixel square should be the original's.
  double band_weight = 0;
  /// Ours: so should those squares' spectra, which a checker or any repeated pattern upsets.
  double spectrum_weight = 0;
  double grid_weight = 0;         ///< Ours: no pattern may be locked to the pixel grid.
  double checker_weight = 0;      ///< Ours: nor may the very highest frequencies be invented.
  double adversarial_weight = 0;  ///< Of the critic's score. At 0 there is no critic.
  void validate() const;
};

/// The Wasserstein critic (Surace et al., section 4.2). It learns by Adam with the paper's betas.
struct CriticOptions {
  int steps = 5;  ///< For each of the generator's, as in the authors' release.
  double penalty_weight = 10;
  double learning_rate = 2e-5;
  /// Sets from `peri synth --crops`. If there are any, the critic's examples come from them.
  std::filesystem::path synth_data;
  double synthesized_share = 0;  ///< Of its real images. The others are natural.
  void validate() const;
};

enum class OptimizerKind {
  kAdam,
  kMuon,  ///< Orthogonalised momentum (Jordan et al. 2024) for hidden filters, Adam for the rest.
};

struct OptimizerOptions {
  OptimizerKind kind = OptimizerKind::kMuon;
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.99;
  double weight_decay = 0;  ///< Decoupled, as in AdamW.
  int warmup_steps = 50;
  /// The rate falls linearly to 0 at this step; 0 keeps it constant. It is apart from
  /// TrainLimits::steps, so that where a run pauses never changes its result.
  int decay_steps = 0;
  double average = 0.99;  ///< Models hold a moving average of the weights with this decay.
  void validate() const;
};

/// Everything that decides a run's weights.
struct TrainOptions {
  Architecture architecture;
  std::optional<Model> init;  ///< Of that architecture; without it the first weights are random.
  ExampleOptions examples;
  LossOptions loss;
  CriticOptions critic;
  OptimizerOptions optimizer;
  std::uint64_t seed = 0;
  std::filesystem::path data;      ///< A folder of photographs, searched to any depth.
  std::filesystem::path val_data;  ///< If empty, a tenth of `data`, at most 32, is held out.
  std::vector<double> val_rates = {12, 0.7};  ///< Percentages at which it is validated.
  std::optional<Vgg> vgg;  ///< For LPIPS; by default vgg16 is loaded if the loss needs it.
  void validate() const;
};

/// When a run reports and pauses. These may change between its sittings.
struct TrainLimits {
  static constexpr int kMostSteps = 1'000'000'000;
  int steps = 10'000;             ///< In all, counting earlier sittings.
  std::optional<double> epochs;   ///< In all: how often the generator meets each photograph.
  std::optional<double> minutes;  ///< Of this sitting.
  std::optional<int> plateau;     ///< Stop after this many validations without a better model.
  int log_every = 50;
  int validate_every = 500;  ///< Each time also writes the models, a preview and the checkpoint.
  void validate() const;
};

struct TrainListener {
  Progress progress;
  std::function<void(const std::string&)> message = [](const std::string&) {};
  std::function<bool()> interrupted = [] { return false; };  ///< Asked before every step.
};

struct TrainResult {
  int step = 0;
  std::string stopped_by;  ///< "steps", "epochs", "minutes", "plateau" or "interrupt".
  double gain_db = 0;      ///< The best model's validation PSNR over linear interpolation's.
  /// The best model's validation LPIPS, which decides what is best if the loss has that term.
  std::optional<double> lpips;
  std::filesystem::path best_model;
  std::filesystem::path last_model;
};

/// Trains a generator in a run folder, and continues exactly from the checkpoint that it holds.
class Trainer {
 public:
  /// Throws if the folder's checkpoint was made with other options or photographs.
  Trainer(const TrainOptions& options, const std::filesystem::path& folder,
          const Device& device = {}, TrainListener listener = {});
  ~Trainer();

  /// `provenance` is stored in the models, and `config`, if there is one, as config.toml.
  TrainResult run(const TrainLimits& limits, const Json& provenance = Json::object(),
                  const std::string& config = "");

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace peri
