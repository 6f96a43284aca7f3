#include "peri/study/paper.hpp"

#include <array>

#include "peri/calibration/report.hpp"
#include "peri/core/files.hpp"
#include "peri/image/random.hpp"
#include "peri/metric/detection.hpp"
#include "peri/pooling/windows.hpp"
#include "peri/recon/model.hpp"
#include "peri/study/stimuli.hpp"

namespace peri {
namespace {

using PaperChecks = std::vector<PaperCheck>;

Calibration table_4(const std::string& name) {
  return Calibration::load(shipped_path("data/calibrations/" + name + ".json"));
}

void check_stimulus_sizes(PaperChecks& checks) {
  const Viewing viewing;
  const Size screen{viewing.display.width_px, viewing.display.height_px};
  const VisualField field(screen, viewing);
  const double half = DetectionOptions().crop_size / 2.0;
  const auto edge = [&](double degrees, double shift) {
    const auto [x, y] = screen.center();
    return field.eccentricity_deg({x + offset_px(viewing, degrees) + shift, y});
  };
  for (const auto& [degrees, span] : {std::pair{8, 3.21}, {14, 3.08}, {20, 2.89}}) {
    checks.push_back({"Section 3.2", std::format("a patch's degrees at {} degrees", degrees), span,
                      edge(degrees, half) - edge(degrees, -half), 0.005});
  }
}

/// The counts are not printed, but no others give the printed rates and p-values.
void check_table_2(PaperChecks& checks) {
  const Report report = preference_report({{"L2 ours", "L2", "nature", {56, 75}},
                                           {"L2 ours", "L2", "architecture", {28, 75}},
                                           {"LPIPS ours", "LPIPS", "nature", {56, 75}},
                                           {"LPIPS ours", "LPIPS", "architecture", {32, 75}}},
                                          {"L2 ours vs L2", "LPIPS ours vs LPIPS"});
  struct Printed {
    std::string method;
    std::string image_class;
    double rate;
    std::optional<double> p_value;  ///< 0 stands for "p < 0.001".
    double p_tolerance = 0.0005;
  };
  const std::string both = "L2 ours + LPIPS ours";
  const std::vector<Printed> printed = {{"L2 ours", "nature", 0.75, 0, 0.001},
                                        {"L2 ours", "architecture", 0.37, 0.037},
                                        {"L2 ours", "all", 0.56, {}},
                                        {"LPIPS ours", "nature", 0.75, 0, 0.001},
                                        {"LPIPS ours", "architecture", 0.43, {}},
                                        {"LPIPS ours", "all", 0.59, 0.04, 0.005},
                                        {both, "nature", 0.75, 0, 0.001},
                                        {both, "architecture", 0.40, 0.018},
                                        {both, "all", 0.57, 0.013}};
  for (const Printed& cell : printed) {
    const auto result = std::ranges::find_if(report.results, [&](const Json& one) {
      return one["method"] == cell.method && one["image_class"] == cell.image_class;
    });
    if (result == report.results.end()) throw Error("Table 2 lacks " + cell.method);
    const std::string name = cell.method + ", " + cell.image_class;
    checks.push_back({"Table 2", name + ": rate", cell.rate, result->at("rate"), 0.005});
    if (cell.p_value)
      checks.push_back(
          {"Table 2", name + ": p", *cell.p_value, result->at("p_value"), cell.p_tolerance});
  }
}

/// Its p-values arise from wins out of 375, tested against 0.3.
void check_table_3(PaperChecks& checks) {
  for (const auto& [name, wins, rate, p_value] : {std::tuple{"L2 ours, nature", 139, 0.37, 0.003},
                                                  {"LPIPS, architecture", 138, 0.37, 0.005},
                                                  {"LPIPS ours, architecture", 132, 0.35, 0.032}}) {
    const Count count{wins, 375};
    checks.push_back({"Table 3", std::format("{}: rate", name), rate, count.rate(), 0.005});
    checks.push_back({"Table 3", std::format("{}: p", name), p_value, count.p_value(0.3), 0.0005});
  }
}

/// The largest difference from a published curve of our fit to points on it.
double refit_error(const Calibration& published, double least, double most) {
  constexpr int kSteps = 40;
  constexpr std::int64_t kTrials = 1'000'000;
  std::vector<Observation> points;
  for (const Calibration::Fit& fit : published.fits) {
    for (int i = 0; i <= kSteps; ++i) {
      const std::vector distance = {std::lerp(least, most, 1.0 * i / kSteps)};
      const double rate = published.probability(distance, fit.eccentricity_deg);
      points.push_back({distance, fit.eccentricity_deg, {std::llround(rate * kTrials), kTrials}});
    }
  }
  const Calibration ours = fit_metric(published, points).calibration;
  double worst = 0;
  for (const auto& [distance, degrees, count, fold] : points)
    worst = std::max(worst, std::abs(ours.probability(distance, degrees) - count.rate()));
  return worst;
}

void check_table_4(PaperChecks& checks) {
  // The table prints parameters. These rates were worked out from them apart from this code.
  for (const auto& [metric, distance, rate] : {std::tuple{"lpips", 0.0, 0.471},
                                               {"lpips", 0.1, 0.628},
                                               {"lpips", 0.3, 0.824},
                                               {"ssim", 1.0, 0.476},
                                               {"ssim", 0.9, 0.600},
                                               {"ssim", 0.5, 0.895}})
    checks.push_back({"Table 4", std::format("rate at {} {} and 8 degrees", metric, distance), rate,
                      table_4(metric).probability(std::array{distance}, 8), 0.0005});
  for (const auto& [metric, least, most] :
       {std::tuple{"lpips", 0.0, 0.5}, {"ssim", 0.3, 1.0}, {"ms-ssim", 0.7, 1.0}})
    for (const std::string kind : {"", "-blurred", "-synthesized"})
      checks.push_back({"Table 4", std::format("our refit of {}{}: largest error", metric, kind), 0,
                        refit_error(table_4(metric + kind), least, most), 0.01});
}

void check_model_sizes(PaperChecks& checks) {
  const Model generator = Model::untrained({.kind = GeneratorKind::kPaper}, 0);
  checks.push_back({"Figure 5", "the generator's parameters", 3'477'555,
                    static_cast<double>(generator.parameter_count())});
  const auto windows = [&](Size size, const WindowOptions& options, double count) {
    checks.push_back({"Freeman",
                      std::format("windows at {}x{}, scale {}, aspect {}", size.width, size.height,
                                  options.scale, options.aspect),
                      count, static_cast<double>(make_windows(size, options).size())});
  };
  windows({512, 512}, {}, 206);
  windows({512, 512}, {.scale = 0.25}, 794);
  windows({512, 384}, {.scale = 0.7, .aspect = 1, .gaze = Point{299.5, 99.5}}, 52);
}

}  // namespace

std::vector<PaperCheck> check_published_numbers() {
  PaperChecks checks;
  for (const auto check :
       {check_stimulus_sizes, check_table_2, check_table_3, check_table_4, check_model_sizes})
    check(checks);
  return checks;
}

std::vector<PaperCheck> check_guiding_thresholds(const Vgg& vgg16, const std::vector<Image>& photos,
                                                 int patches, const Progress& progress) {
  // The curves were fitted to other patches, synthesized on another network.
  constexpr double kTolerance = 0.1;
  check_range("patches", patches, 1, 1000);
  if (photos.empty()) throw UsageError("there is no photograph");
  const Scorer scorer(Meter({Metric::kLpips}, vgg16), {table_4("lpips")});
  const int side = scorer.calibrations()[0].patch_px;
  std::vector<Image> crops(patches);
  for (int i = 0, count = static_cast<int>(photos.size()); i < patches; ++i)
    crops[i] = numbered_crop(photos[i % count], side, 0, i / count);

  const TextureSynthesizer synthesize(vgg16);
  const int batch = synthesize.batch_size(side);
  const auto thresholds = Thresholds::load(shipped_path("data/thresholds/paper.json"));
  PaperChecks checks;
  std::int64_t done = 0;
  for (const auto& [degrees, level] : thresholds.entries) {
    const double percent = thresholds.level_at(degrees);
    double mean = 0;
    for (int first = 0; first < patches; first += batch) {
      const auto some = std::span(crops).subspan(first, std::min(batch, patches - first));
      for (int i = 0; const auto& twin : synthesize.patches(some, {.guide_percent = percent})) {
        mean += scorer.detect(some[i++], twin.image, {.eccentricity_deg = degrees})[0].probability /
                patches;
        progress(++done, patches * std::ssize(thresholds.entries));
      }
    }
    checks.push_back({"Section 3.3",
                      std::format("predicted rate with {}% guides at {} degrees", percent, degrees),
                      0.75, mean, kTolerance});
  }
  return checks;
}

Table checks_table(const std::vector<PaperCheck>& checks) {
  Table table{{"source", "quantity", "published", "computed", "tolerance", "result"}};
  for (const PaperCheck& check : checks)
    table.rows.push_back({check.source, check.quantity, check.published, check.computed,
                          check.tolerance, check.holds() ? "ok" : "MISMATCH"});
  return table;
}

}  // namespace peri
