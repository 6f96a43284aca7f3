#include <ATen/Context.h>
#include <ATen/ops/cat.h>

#include <cmath>

#include "peri/core/error.hpp"
#include "peri/image/io.hpp"
#include "peri/recon/train.hpp"
#include "recon/losses.hpp"
#include "recon/optimizer.hpp"
#include "recon/run_folder.hpp"
#include "recon/train_options.hpp"
#include "recon/validation.hpp"
#include "tensor/convert.hpp"
#include "tensor/device.hpp"

namespace peri {
namespace {

Batch to_batch(const std::vector<Example>& examples, c10::Device device) {
  const auto stack = [&](auto member) {
    Tensors parts;
    for (const Example& example : examples) parts.push_back(as_tensor(example.*member));
    return at::cat(parts).to(device, at::kFloat);
  };
  return {stack(&Example::truth), stack(&Example::mask), stack(&Example::interpolation)};
}

Model first_model(const TrainOptions& options) {
  return options.init ? *options.init : Model::untrained(options.architecture, options.seed);
}

PhotoSplit check_and_split(const TrainOptions& options) {
  options.validate();
  if (const int multiple = side_multiple(options.architecture);
      options.examples.crop % multiple != 0)
    throw OptionError("crop", std::format("must be a multiple of {}", multiple),
                      options.examples.crop);
  return split_photos(options);
}

}  // namespace

class Trainer::Run {
 public:
  Run(const TrainOptions& options, const PhotoSplit& split, const std::filesystem::path& folder,
      const Device& device, TrainListener listener)
      : options_(options),
        listener_(std::move(listener)),
        tensors_(tensor_options(device)),
        folder_(folder),
        state_{recipe_of(options), split.fingerprint},
        examples_(options, split),
        optimizer_(options.optimizer,
                   to_parameters(first_model(options).weights, tensors_.device())) {
    at::globalContext().setDeterministicCuDNN(true);
    if (const auto arrays = folder_.resume(state_)) {
      const Parameters saved = to_parameters(*arrays, tensors_.device());
      for (const auto& [name, tensor] : optimizer_.state()) tensor.copy_(saved.at(name));
    }

    listener_.message(std::format("{} at step {}, with {} photographs and {} more for validation",
                                  state_.step > 0 ? "resuming" : "starting", state_.step,
                                  split.training.size(), split.validation.size()));
  }

  TrainResult run(const TrainLimits& limits, const Json& provenance, const std::string& config) {
    limits.validate();
    if (const int end = options_.optimizer.decay_steps; end > 0 && limits.steps > end)
      throw OptionError("steps",
                        std::format("would pass --decay-steps {}, where learning ends", end),
                        limits.steps);
    if (!config.empty()) folder_.write_config(config);
    const Stopwatch sitting;
    const double earlier_seconds = state_.seconds;
    const auto reason_to_stop = [&]() -> std::string {
      if (state_.step >= limits.steps) return "steps";
      if (listener_.interrupted()) return "interrupt";
      return limits.minutes && sitting.seconds() >= 60 * *limits.minutes ? "minutes" : "";
    };

    // A kill may have come between the checkpoint and the models.
    if (state_.step > 0) write_models(provenance);
    std::string reason = reason_to_stop();
    double loss_sum = 0;
    for (int losses = 1; reason.empty(); ++losses) {
      loss_sum += take_step();
      state_.seconds = earlier_seconds + sitting.seconds();
      const double loss = loss_sum / losses;
      listener_.progress(state_.step, last_step(limits, sitting.seconds()),
                         std::format("loss {:.4g}", loss));
      reason = reason_to_stop();
      const bool saving = !reason.empty() || state_.step % limits.validate_every == 0;
      if (!saving && state_.step % limits.log_every != 0) continue;
      state_.log.push_back({{"step", state_.step},
                            {"seconds", std::round(10 * state_.seconds) / 10},
                            {"learning_rate", optimizer_.learning_rate(state_.step - 1)},
                            {"loss", loss}});
      loss_sum = losses = 0;
      if (saving) validate_and_save(provenance);
      folder_.write_log(state_.log);
    }
    return {state_.step, reason, state_.best_gain_db, folder_.best_model(), folder_.last_model()};
  }

 private:
  double take_step() {
    const Batch batch = to_batch(examples_.batch(state_.step), tensors_.device());
    for (const std::string& complaint : examples_.take_complaints())
      listener_.message("skipping " + complaint);
    const Network network(options_.architecture, optimizer_.weights(), tensors_);
    const at::Tensor loss =
        generator_loss(network(batch.interpolation, batch.mask), batch, options_.loss);
    loss.backward();
    const auto value = loss.item<double>();
    if (!std::isfinite(value)) throw diverged();
    optimizer_.update(state_.step++);
    ++steps_taken_;
    return value;
  }

  Error diverged() const {
    return Error(std::format(
        "the loss is not finite at step {}; train into another folder with a lower --learning-rate",
        state_.step));
  }

  /// Where this sitting will end, at its pace so far.
  int last_step(const TrainLimits& limits, double seconds) const {
    if (!limits.minutes) return limits.steps;
    const double left = std::max(0.0, 60 * *limits.minutes - seconds) * steps_taken_ / seconds;
    return static_cast<int>(std::min<double>(limits.steps, state_.step + std::ceil(left)));
  }

  void validate_and_save(const Json& provenance) {
    const Parameters tensors = optimizer_.state();
    for (const auto& [name, tensor] : tensors)
      if (!tensor.isfinite().all().item<bool>()) throw diverged();
    const Validation validation = validate({options_.architecture, optimizer_.average(), tensors_},
                                           examples_, options_.val_rates);
    std::string summary =
        std::format("step {}: loss {:.4g}", state_.step, state_.log.back()["loss"].get<double>());
    for (const auto& [rate, psnr_db, gain_db] : validation.scores) {
      state_.log.back()[std::format("psnr_db_at_{:g}", rate)] = psnr_db;
      state_.log.back()[std::format("gain_db_at_{:g}", rate)] = gain_db;
      summary += std::format("; {:.2f} dB at {:g}% ({:+.2f} on linear)", psnr_db, rate, gain_db);
    }
    if (validation.gain_db >= state_.best_gain_db) {
      state_.best_gain_db = validation.gain_db;
      state_.best_step = state_.step;
    }
    folder_.write_checkpoint(state_, to_arrays(tensors));
    write_models(provenance);
    write_image(folder_.preview(state_.step), validation.preview);
    listener_.message(summary);
  }

  void write_models(const Json& provenance) const {
    Model model{options_.architecture, to_arrays(optimizer_.average()), provenance};
    model.training.update(
        {{"step", state_.step}, {"recipe", state_.recipe}, {"photos", state_.photos}});
    model.save(folder_.last_model());
    if (state_.best_step == state_.step) model.save(folder_.best_model());
  }

  TrainOptions options_;
  TrainListener listener_;
  c10::TensorOptions tensors_;
  RunFolder folder_;
  RunState state_;
  Examples examples_;
  Optimizer optimizer_;
  int steps_taken_ = 0;  ///< In this sitting.
};

Trainer::Trainer(const TrainOptions& options, const std::filesystem::path& folder,
                 const Device& device, TrainListener listener)
    : run_(std::make_unique<Run>(options, check_and_split(options), folder, device,
                                 std::move(listener))) {}

Trainer::~Trainer() = default;

TrainResult Trainer::run(const TrainLimits& limits, const Json& provenance,
                         const std::string& config) {
  return run_->run(limits, provenance, config);
}

}  // namespace peri
