#include "recon/train_options.hpp"

#include "peri/core/error.hpp"
#include "recon/critic.hpp"
#include "recon/losses.hpp"

namespace peri {

void ExampleOptions::validate() const {
  check_range("per_class", per_class, 0, 1'000'000);
  check_range("batch", batch, 1, 4096);
  check_range("crop", crop, 32, 2048);
  check_range("min_rate", min_rate, 0.01, 100);
  check_range("max_rate", max_rate, min_rate, 100);
  check_range("min_zoom", min_zoom, 0.1, 8);
  check_range("max_zoom", max_zoom, min_zoom, 8);
  check_range("unzoomed", unzoomed, 0, 1);
  check_range("irregular", irregular, 0, 1);
}

void LossOptions::validate() const {
  check_range("l2_weight", l2_weight, 0, 1e6);
  check_range("laplacian_weight", laplacian_weight, 0, 1e6);
  check_range("laplacian_peak", laplacian_peak, 0, 4);
  check_range("dot_weight", dot_weight, 0, 1e6);
  check_range("l1_weight", l1_weight, 0, 1e6);
  check_range("lpips_weight", lpips_weight, 0, 1e6);
  check_range("lpips_layers", lpips_layers, 1, 5);
  check_range("band_weight", band_weight, 0, 1e6);
  check_range("spectrum_weight", spectrum_weight, 0, 1e6);
  check_range("grid_weight", grid_weight, 0, 1e6);
  check_range("checker_weight", checker_weight, 0, 1e6);
  check_range("adversarial_weight", adversarial_weight, 0, 1e6);
  if (l2_weight + laplacian_weight + l1_weight + lpips_weight + adversarial_weight == 0)
    throw OptionError("l2_weight", "is 0, and no other loss takes its place");
}

void CriticOptions::validate() const {
  check_range("critic_steps", steps, 1, 100);
  check_range("penalty_weight", penalty_weight, 0, 1e6);
  check_range("critic_learning_rate", learning_rate, 1e-9, 1e9);
  check_range("synthesized_share", synthesized_share, 0, 1);
  if (synthesized_share > 0 && synth_data.empty())
    throw OptionError("synthesized_share", "needs --synth-data, from `peri synth --crops N`");
}

void OptimizerOptions::validate() const {
  check_range("learning_rate", learning_rate, 1e-9, 1e9);
  check_range("beta1", beta1, 0, 0.9999);
  check_range("beta2", beta2, 0, 0.99999);
  check_range("weight_decay", weight_decay, 0, 1);
  check_range("warmup_steps", warmup_steps, 0, 1'000'000'000);
  check_range("decay_steps", decay_steps, 0, 1'000'000'000);
  check_range("average", average, 0, 0.99999);
}

void TrainOptions::validate() const {
  architecture.validate();
  if (init && init->architecture.to_json() != architecture.to_json())
    throw OptionError("init", "must have the architecture " + to_text(architecture.to_json()),
                      to_text(init->architecture.to_json()));
  examples.validate();
  loss.validate();
  critic.validate();
  if (const int multiple = std::max(side_multiple(architecture),
                                    loss.band_weight + loss.spectrum_weight > 0 ? kPooledSide : 1);
      examples.crop % multiple != 0)
    throw OptionError("crop", std::format("must be a multiple of {}", multiple), examples.crop);
  if (loss.adversarial_weight > 0 && examples.crop < Critic::kPatch)
    throw OptionError("crop", std::format("must be at least {} for the critic", Critic::kPatch),
                      examples.crop);
  optimizer.validate();
  if (val_rates.empty()) throw OptionError("val_rates", "needs at least one rate");
  for (const double rate : val_rates) check_range("val_rates", rate, 0.01, 99);
}

void TrainLimits::validate() const {
  check_range("steps", steps, 1, kMostSteps);
  if (epochs) check_range("epochs", *epochs, 0.001, 1e6);
  if (plateau) check_range("plateau", *plateau, 1, 1'000'000);
  if (minutes) check_range("minutes", *minutes, 0.001, 1e6);
  check_range("log_every", log_every, 1, 1'000'000'000);
  check_range("validate_every", validate_every, 1, 1'000'000'000);
}

Json recipe_of(const TrainOptions& options) {
  const auto& [architecture, init, examples, loss, critic, optimizer, seed, data, val_data,
               val_rates, vgg] = options;
  Json recipe = architecture.to_json();
  recipe.update({{"per-class", examples.per_class},
                 {"batch", examples.batch},
                 {"crop", examples.crop},
                 {"min-rate", examples.min_rate},
                 {"max-rate", examples.max_rate},
                 {"min-zoom", examples.min_zoom},
                 {"max-zoom", examples.max_zoom},
                 {"unzoomed", examples.unzoomed},
                 {"irregular", examples.irregular},
                 {"augment", examples.augment},
                 {"l2-weight", loss.l2_weight},
                 {"laplacian-weight", loss.laplacian_weight},
                 {"laplacian-peak", loss.laplacian_peak},
                 {"dot-weight", loss.dot_weight},
                 {"balance", loss.balance},
                 {"l1-weight", loss.l1_weight},
                 {"lpips-weight", loss.lpips_weight},
                 {"lpips-layers", loss.lpips_layers},
                 {"band-weight", loss.band_weight},
                 {"spectrum-weight", loss.spectrum_weight},
                 {"grid-weight", loss.grid_weight},
                 {"checker-weight", loss.checker_weight},
                 {"adversarial-weight", loss.adversarial_weight},
                 {"optimizer", optimizer.kind == OptimizerKind::kAdam ? "adam" : "muon"},
                 {"learning-rate", optimizer.learning_rate},
                 {"beta1", optimizer.beta1},
                 {"beta2", optimizer.beta2},
                 {"weight-decay", optimizer.weight_decay},
                 {"warmup-steps", optimizer.warmup_steps},
                 {"decay-steps", optimizer.decay_steps},
                 {"average", optimizer.average},
                 {"seed", seed},
                 {"val-rates", val_rates}});
  if (loss.adversarial_weight > 0)
    recipe.update({{"critic-steps", critic.steps},
                   {"penalty-weight", critic.penalty_weight},
                   {"critic-learning-rate", critic.learning_rate},
                   {"synthesized-share", critic.synthesized_share}});
  if (init) recipe["init"] = init->sha256;
  return recipe;
}

}  // namespace peri
