#include "recon/train_options.hpp"

#include "peri/core/error.hpp"

namespace peri {

void ExampleOptions::validate() const {
  check_range("per_class", per_class, 0, 1'000'000);
  check_range("batch", batch, 1, 4096);
  check_range("crop", crop, 32, 2048);
  check_range("min_rate", min_rate, 0.01, 100);
  check_range("max_rate", max_rate, min_rate, 100);
  check_range("min_zoom", min_zoom, 0.1, 8);
  check_range("max_zoom", max_zoom, min_zoom, 8);
  check_range("irregular", irregular, 0, 1);
}

void LossOptions::validate() const {
  check_range("l2_weight", l2_weight, 0, 1e6);
  check_range("laplacian_weight", laplacian_weight, 0, 1e6);
  check_range("laplacian_peak", laplacian_peak, 0, 4);
  check_range("dot_weight", dot_weight, 0, 1e6);
  if (l2_weight + laplacian_weight == 0)
    throw OptionError("l2_weight", "and --laplacian-weight cannot both be 0");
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
  optimizer.validate();
  if (val_rates.empty()) throw OptionError("val_rates", "needs at least one rate");
  for (const double rate : val_rates) check_range("val_rates", rate, 0.01, 99);
}

void TrainLimits::validate() const {
  check_range("steps", steps, 1, 1'000'000'000);
  if (minutes) check_range("minutes", *minutes, 0.001, 1e6);
  check_range("log_every", log_every, 1, 1'000'000'000);
  check_range("validate_every", validate_every, 1, 1'000'000'000);
}

Json recipe_of(const TrainOptions& options) {
  const auto& [architecture, init, examples, loss, optimizer, seed, data, val_data, val_rates] =
      options;
  Json recipe = architecture.to_json();
  recipe.update({{"per-class", examples.per_class},
                 {"batch", examples.batch},
                 {"crop", examples.crop},
                 {"min-rate", examples.min_rate},
                 {"max-rate", examples.max_rate},
                 {"min-zoom", examples.min_zoom},
                 {"max-zoom", examples.max_zoom},
                 {"irregular", examples.irregular},
                 {"augment", examples.augment},
                 {"l2-weight", loss.l2_weight},
                 {"laplacian-weight", loss.laplacian_weight},
                 {"laplacian-peak", loss.laplacian_peak},
                 {"dot-weight", loss.dot_weight},
                 {"balance", loss.balance},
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
  if (init) recipe["init"] = init->sha256;
  return recipe;
}

}  // namespace peri
