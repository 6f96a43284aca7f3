#include "peri/recon/train.hpp"

#include <csignal>

#include "common/tool.hpp"
#include "peri/core/error.hpp"

namespace {

volatile std::sig_atomic_t interrupted = 0;

/// A signal asks for a checkpoint. A second Ctrl-C ends the process at once.
void stop_at_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int) {
      interrupted = 1;
      std::signal(SIGINT, SIG_DFL);
    });
  }
}

void add_recipe_options(peri::cli::Tool& tool, peri::TrainOptions& options) {
  auto& [architecture, init, examples, loss, critic, optimizer, seed, data, val_data, val_rates,
         vgg] = options;
  tool.start_group("Network");
  tool.choice("--generator", architecture.kind,
              {{"compact", peri::GeneratorKind::kCompact}, {"paper", peri::GeneratorKind::kPaper}},
              "Ours, for every density, or the paper's UNet");
  tool.option("--widths", architecture.widths, "compact: channels at 1/2, 1/4, ... scale")
      ->delimiter(',');
  tool.option("--mask-input", architecture.mask_input, "paper: feed it the mask too");

  tool.start_group("Examples");
  tool.option("--seed", seed, "Decides the weights, photographs, crops and masks");
  tool.option("--per-class", examples.per_class, "Photographs from each subfolder; 0 for all");
  tool.option("--batch", examples.batch, "Crops in a step");
  tool.option("--crop", examples.crop, "Their side in pixels");
  tool.option("--min-rate", examples.min_rate, "Least percentage of samples in a crop");
  tool.option("--max-rate", examples.max_rate, "Greatest percentage");
  tool.option("--min-zoom", examples.min_zoom, "Least enlargement of a photograph");
  tool.option("--max-zoom", examples.max_zoom, "Greatest enlargement");
  tool.option("--unzoomed", examples.unzoomed, "Share of crops that keep their own pixels");
  tool.option("--irregular", examples.irregular, "Share of masks that are not even blue noise");
  tool.option("--augment", examples.augment, "Mirror, transpose and recolour crops");
  tool.option("--val-rates", val_rates, "Percentages to validate at")->delimiter(',');

  tool.start_group("Loss");
  tool.option("--l2-weight", loss.l2_weight, "Of the mean squared error");
  tool.option("--laplacian-weight", loss.laplacian_weight, "Of the Laplacian pyramid's error");
  tool.option("--laplacian-peak", loss.laplacian_peak, "Its main level: 0 for H, 3 for M");
  tool.option("--l1-weight", loss.l1_weight, "Of the mean absolute error");
  tool.option("--lpips-weight", loss.lpips_weight, "Of LPIPS");
  tool.option("--lpips-layers", loss.lpips_layers, "Of its five, how many to learn from");
  tool.option("--band-weight", loss.band_weight, "Of the error in the bands' local amplitudes");
  tool.option("--spectrum-weight", loss.spectrum_weight, "Of the error in their local spectra");
  tool.option("--grid-weight", loss.grid_weight, "Of the error that repeats every 8 pixels");
  tool.option("--checker-weight", loss.checker_weight, "Of the error at the highest frequencies");
  tool.option("--dot-weight", loss.dot_weight, "Of the penalty on dots at the samples");
  tool.option("--balance", loss.balance,
              "Divide each crop's squared errors by its interpolation's");

  tool.start_group("Critic");
  tool.option("--adversarial-weight", loss.adversarial_weight, "Of its score; 0 for no critic");
  tool.option("--critic-steps", critic.steps, "For each step of the generator");
  tool.option("--penalty-weight", critic.penalty_weight, "Of the gradient penalty");
  tool.option("--critic-learning-rate", critic.learning_rate, "Of its Adam");
  tool.option("--synthesized-share", critic.synthesized_share,
              "Of its real images, from 0 to 1; by default 1 with --synth-data");

  tool.start_group("Optimiser");
  tool.choice("--optimizer", optimizer.kind,
              {{"muon", peri::OptimizerKind::kMuon}, {"adam", peri::OptimizerKind::kAdam}},
              "The paper uses Adam");
  tool.option("--learning-rate", optimizer.learning_rate, "At its peak");
  tool.option("--beta1", optimizer.beta1, "Decay of the momentum");
  tool.option("--beta2", optimizer.beta2, "Decay of Adam's variance");
  tool.option("--weight-decay", optimizer.weight_decay, "Decoupled, as in AdamW");
  tool.option("--warmup-steps", optimizer.warmup_steps, "Over which the rate rises");
  tool.option("--decay-steps", optimizer.decay_steps, "Where it has fallen to 0; 0 keeps it");
  tool.option("--average", optimizer.average, "Decay of the weights' average; 0 for none");
}

}  // namespace

int main(int argc, char** argv) {
  peri::TrainOptions options;
  peri::TrainLimits limits;
  peri::Device device;
  std::string data;
  std::optional<std::string> val_data;
  std::optional<std::string> synth_data;
  std::optional<std::string> init;
  std::filesystem::path folder;
  peri::cli::Tool tool("train", "Train a generator for `peri reconstruct`; run it again to resume");
  tool.footer("Example: peri train --config configs/train/fidelity.toml --data photos -o run");
  tool.option("--data", data, "A folder of photographs, searched to any depth")
      ->type_name("DIR")
      ->required();
  tool.option("--val-data", val_data, "By default some of --data is held out")->type_name("DIR");
  tool.option("--synth-data", synth_data, "The critic's images, from `peri synth --crops`")
      ->type_name("DIR");
  tool.add_option("-o,--output", folder, "For the models, log and checkpoint")
      ->type_name("RUN_DIR")
      ->required();
  tool.option("--init", init, "Start from this model's weights")->type_name("NAME|FILE");
  tool.option("--steps", limits.steps, "Stop at this step");
  tool.option("--epochs", limits.epochs, "Stop after this many passes over the photographs");
  tool.option("--plateau", limits.plateau, "Stop after this many validations with no better model");
  tool.option("--minutes", limits.minutes, "Stop after this long");
  tool.option("--log-every", limits.log_every, "Steps to a row of log.csv");
  tool.option("--validate-every", limits.validate_every,
              "Steps between validations and checkpoints");
  tool.add_device_options(device);
  add_recipe_options(tool, options);

  return tool.run(argc, argv, [&] {
    if (init) {
      const auto path = peri::find_model(*init, "init");
      if (std::error_code missing; equivalent(absolute(path).parent_path(), folder, missing))
        throw peri::OptionError("init", "lies in the run's own folder, which would overwrite it");
      options.init = peri::Model::load(path);
      if (!tool.given("--generator") && !tool.given("--widths") && !tool.given("--mask-input"))
        options.architecture = options.init->architecture;
    }
    const bool paper = options.architecture.kind == peri::GeneratorKind::kPaper;
    tool.forbid({paper ? "--widths" : "--mask-input"},
                paper ? "with --generator paper" : "with --generator compact");
    if (options.loss.laplacian_weight == 0)
      tool.forbid({"--laplacian-peak"}, "without --laplacian-weight");
    if (options.loss.balance &&
        options.loss.l2_weight + options.loss.laplacian_weight + options.loss.dot_weight == 0)
      tool.forbid({"--balance"}, "without a squared error in the loss");
    if (options.loss.lpips_weight == 0) tool.forbid({"--lpips-layers"}, "without --lpips-weight");
    if (options.loss.adversarial_weight == 0)
      tool.forbid({"--synth-data", "--synthesized-share", "--critic-steps", "--penalty-weight",
                   "--critic-learning-rate"},
                  "without --adversarial-weight");
    if (synth_data && !tool.given("--synthesized-share")) options.critic.synthesized_share = 1;
    options.critic.synth_data = synth_data.value_or("");
    if (!tool.given("--steps") && limits.epochs) limits.steps = peri::TrainLimits::kMostSteps;
    if (!tool.given("--steps") && options.optimizer.decay_steps > 0)
      limits.steps = options.optimizer.decay_steps;
    limits.validate();
    options.data = data;
    options.val_data = val_data.value_or("");
    const std::string config = tool.is_input(folder / "config.toml") ? "" : tool.resolved_toml();
    tool.resolve_device(device);
    options.validate();
    if (options.loss.lpips_weight > 0) options.vgg = tool.load_vgg(peri::kDefaultBackbone, device);

    stop_at_signals();
    peri::Trainer trainer(
        options, folder, device,
        {peri::cli::progress_bar("step"), peri::cli::log_info, [] { return interrupted != 0; }});

    peri::Json record = tool.provenance();
    // A model is made to be shared, so it holds no paths.
    const auto result = trainer.run(limits, {{"versions", record["versions"]}}, config);
    if (result.stopped_by == "interrupt")
      throw peri::Error(
          std::format("interrupted at step {}; the same command resumes", result.step));
    record.update({{"step", result.step},
                   {"stopped_by", result.stopped_by},
                   {"gain_db", result.gain_db},
                   {"best_model", result.best_model.string()},
                   {"last_model", result.last_model.string()}});
    if (result.lpips) record["lpips"] = *result.lpips;
    tool.print(record);
    peri::cli::log_info(std::format("the best model is {}, {}", result.best_model.string(),
                                    result.lpips
                                        ? std::format("with LPIPS {:.4f}", *result.lpips)
                                        : std::format("{:+.2f} dB on linear", result.gain_db)));
  });
}
