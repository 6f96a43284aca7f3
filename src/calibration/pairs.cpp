#include "calibration/pairs.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "peri/core/row_filter.hpp"
#include "peri/core/text.hpp"

namespace peri {
namespace {

constexpr int kDefaultFolds = 5;
constexpr std::size_t kMostFolds = 100;

/// A metric, and the names of the columns that hold its distances.
struct MetricColumns {
  Calibration blank;
  std::vector<std::string> names;
};

/// From the columns that are named like "vgg16:conv1_1".
MetricColumns layer_columns(const TableReader& table) {
  MetricColumns vgg{{.metric = "vgg"}};
  for (const std::string& column : table.columns()) {
    const std::string name = lower_case(column);
    const std::size_t colon = name.find(':');
    if (!name.starts_with("vgg") || colon == std::string::npos) continue;
    if (!vgg.names.empty() && vgg.blank.backbone != name.substr(0, colon))
      throw Error(table.path().string() + " has the layers of two backbones; keep one");
    vgg.blank.backbone = name.substr(0, colon);
    vgg.blank.layers.push_back(name.substr(colon + 1));
    std::ranges::replace(vgg.blank.layers.back(), ' ', '_');
    vgg.names.push_back(name);
  }
  return vgg;
}

std::vector<MetricColumns> find_metrics(const TableReader& table,
                                        const std::vector<std::string>& wanted) {
  const std::vector<std::string> known = {"l2",    "psnr",   "ssim", "ms-ssim",
                                          "lpips", "pooled", "vgg"};
  std::vector<MetricColumns> metrics;
  std::set<std::string> seen;
  for (std::string name : wanted.empty() ? known : wanted) {
    if (!seen.insert(fold_name(name)).second) continue;
    if (const auto same = std::ranges::find(known, fold_name(name), fold_name); same != known.end())
      name = *same;
    MetricColumns metric{{.metric = name, .backbone = name == "lpips" ? "vgg16" : ""}, {name}};
    if (name == "vgg") metric = layer_columns(table);
    if (!metric.names.empty() && table.find(metric.names[0])) {
      metrics.push_back(metric);
    } else if (!wanted.empty()) {
      throw Error(std::format("{} has no distances of {}", table.path().string(), name));
    }
  }
  if (metrics.empty())
    throw Error(table.path().string() +
                " has no distances; make them with `peri score --pairs FILE --write-distances OUT`"
                " and name OUT with --distances, or name a column of your own with --metric");
  return metrics;
}

/// Finds the row that holds a trial's distances: its own, or its pair's in another table.
class DistanceRows {
 public:
  DistanceRows(const Trials& trials, const std::optional<std::string>& path) {
    if (!path) return;
    const TrialTable& table =
        table_.emplace(*path, std::vector<std::string>{"test"}, TrialTable::Names());
    by_place_ = trials.has("x") && table.find("x");
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const Trial pair{&table, row};
      const auto [first, fresh] = rows_.emplace(key(pair), pair);
      if (!fresh && pair.has("x") && place(pair) != place(first->second))
        throw pair.error("test", "is scored at several places, so the trials need x and y too");
    }
  }

  const TrialTable& table(const Trials& trials) const {
    return table_ ? *table_ : *trials.rows().front().table;
  }

  Trial find(const Trial& trial) const {
    if (!table_) return trial;
    const auto found = rows_.find(key(trial));
    if (found != rows_.end()) return found->second;
    throw trial.error("test", "has no row with this reference in " + table_->path().string());
  }

 private:
  using Place = std::pair<double, double>;
  using Key = std::tuple<std::string, std::string, Place>;

  static Place place(const Trial& row) { return {row.number("x"), row.number("y")}; }
  Key key(const Trial& row) const {
    return {row.text("reference"), row.text("test"), by_place_ ? place(row) : Place()};
  }

  std::optional<TrialTable> table_;
  bool by_place_ = false;
  std::map<Key, Trial> rows_;
};

std::vector<double> read_distances(const Trial& row, const MetricColumns& metric) {
  std::vector<double> distances;
  for (const std::string& name : metric.names) {
    // Equal images have an infinite PSNR.
    const bool infinite =
        name == "psnr" && row.table->try_number(row.row, row.table->role_column(name)) == HUGE_VAL;
    distances.push_back(infinite ? HUGE_VAL : row.number(name, -1e30, 1e30));
  }
  return distances;
}

/// What must be the same in every row, since a calibration has only one.
void read_constant(const Trial& trial, const std::string& role, std::optional<double>& value) {
  if (!trial.has(role)) return;
  const double here = trial.number(role, 1, 10'000);
  if (!value) value = here;
  if (std::abs(here - *value) > 0.01 * here)
    throw trial.error(role, std::format("must be {:g}, as in the rows before", *value));
}

/// Deals the sources out to the folds, in a seeded order that does not depend on the table's.
std::vector<std::string> deal_folds(const std::vector<std::string>& sources, int folds,
                                    std::uint64_t seed) {
  const std::set distinct(sources.begin(), sources.end());
  if (std::ssize(distinct) < folds)
    throw Error(
        std::format("{} folds need as many source images, and there are {}; lower --folds, "
                    "or give each row its own in a column \"fold\"",
                    folds, distinct.size()));
  std::vector order(distinct.begin(), distinct.end());
  Rng(seed).fork(1).shuffle(order);
  std::map<std::string, std::string> fold_of;
  for (int i = 0; const std::string& source : order)
    fold_of[source] = std::to_string(i++ % folds + 1);
  std::vector<std::string> dealt;
  dealt.reserve(sources.size());
  for (const std::string& source : sources) dealt.push_back(fold_of[source]);
  return dealt;
}

/// `groups` are the pairs' own folds, or else their sources.
void assign_folds(RatedPairs& rated, std::vector<std::string> groups, bool own_folds,
                  const MetricStudyOptions& options) {
  if (own_folds && options.folds)
    throw OptionError("folds", "has no effect, since the table has a column \"fold\"");
  if (!own_folds)
    groups = deal_folds(groups, options.folds.value_or(kDefaultFolds), options.fit.seed);
  const std::set names(groups.begin(), groups.end());
  if (names.size() > kMostFolds)
    throw Error(std::format("the limit is {} folds (got {})", kMostFolds, names.size()));
  for (std::size_t i = 0; i < groups.size(); ++i) {
    rated.pairs[i].fold = groups[i];
    for (auto& metric : rated.metrics)
      metric.observations[i].fold = std::distance(names.begin(), names.find(groups[i]));
  }
}

}  // namespace

void MetricStudyOptions::validate() const {
  if (folds) check_range("folds", *folds, 2, kMostFolds);
  if (ppd) check_range("ppd", *ppd, 1, 10'000);
  if (patch_px) check_range("patch_px", *patch_px, 16, 4096);
  check_range("chance", chance, 0, 0.9);
  fit.validate();
}

RatedPairs read_rated_pairs(const TrialOptions& trials, const MetricStudyOptions& options) {
  const Trials rows(
      trials, {"n_correct", "correct", "answer", "test"},
      detection_roles({"reference", "source", "distortion", "fold", "ppd", "patch_px", "x", "y"}));
  const DistanceRows distance_rows(rows, options.distances);
  const std::vector<MetricColumns> metrics =
      find_metrics(distance_rows.table(rows), options.metric);
  const auto scored_has = [&](const std::string& role) {
    return distance_rows.table(rows).find_role(role).has_value();
  };
  std::string group_role;
  for (const char* role : {"reference", "source", "fold"})
    if (rows.has(role) || scored_has(role)) group_role = role;

  RatedPairs rated{.metrics = std::vector<RatedPairs::Metric>(metrics.size())};
  std::vector<std::string> groups;
  std::optional<double> ppd;
  std::optional<double> patch_px;
  std::map<std::tuple<std::vector<std::string>, double, std::vector<std::vector<double>>>,
           std::size_t>
      places;
  const auto add = [&](const Trial& trial, Count count) {
    const auto eccentricity = rows.eccentricity_deg(trial);
    if (!eccentricity)
      throw OptionError("eccentricity", "is needed, since the table has no such column");
    if (!options.ppd) read_constant(trial, "ppd", ppd);
    if (!options.patch_px) read_constant(trial, "patch_px", patch_px);
    std::vector<std::vector<double>> distances;
    distances.reserve(metrics.size());
    const Trial scored = distance_rows.find(trial);
    for (const MetricColumns& metric : metrics) distances.push_back(read_distances(scored, metric));
    const auto text = [&](const std::string& role) {
      if (role.empty()) return role;
      return rows.has(role) ? trial.text(role) : scored_has(role) ? scored.text(role) : "";
    };
    const std::vector names = {text("test"), rows.label(text("distortion")),
                               rows.label(text(group_role))};
    const auto [place, fresh] =
        places.emplace(std::tuple(names, *eccentricity, distances), rated.pairs.size());
    if (fresh) {
      rated.pairs.push_back({names[0], names[1]});
      groups.push_back(!group_role.empty() ? names[2] : to_text(Json(distances)));
    }
    for (std::size_t i = 0; i < metrics.size(); ++i) {
      if (fresh) rated.metrics[i].observations.push_back({distances[i], *eccentricity});
      rated.metrics[i].observations[place->second].count += count;
    }
  };
  rated.notes.push_back(rows.for_each_scored(add));
  assign_folds(rated, groups, group_role == "fold", options);

  if (group_role.empty())
    rated.notes.emplace_back("with no column source or reference, each pair is its own source");
  if (!options.ppd && !ppd)
    rated.notes.push_back(
        std::format("with no --ppd, the display is taken as the paper's: {} pixels per degree",
                    Calibration().ppd));
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    Calibration& blank = rated.metrics[i].blank = metrics[i].blank;
    blank.ppd = options.ppd.value_or(ppd.value_or(blank.ppd));
    blank.patch_px = options.patch_px.value_or(static_cast<int>(patch_px.value_or(blank.patch_px)));
    blank.chance = options.chance;
  }
  return rated;
}

}  // namespace peri
