#include <algorithm>
#include <numeric>

#include "calibration/report_parts.hpp"
#include "peri/core/median.hpp"
#include "peri/core/text.hpp"

namespace peri {
namespace {

constexpr std::size_t kMostLabels = 100;
constexpr double kSlowestMedianS = 60;  ///< Beyond it, times are surely in another unit.

struct Performance {
  Count count;
  std::int64_t timeouts = 0;
  std::vector<double> times_s;  ///< Of correct trials.
};

/// By condition and road user, where an empty name stands for all.
using Performances = std::map<std::pair<std::string, std::string>, Performance>;

double seconds_per_unit(const TrialTable& table, RtUnit unit) {
  const bool jspsych = table.find("trial_type") && table.find("time_elapsed");
  return unit == RtUnit::kMilliseconds || (unit == RtUnit::kAuto && jspsych) ? 1e-3 : 1;
}

/// The conditions or the road users, in alphabetical order, and then the empty name.
template <class Part>
std::vector<std::string> labels_in(const Performances& performances, Part part, const char* what) {
  std::map<std::string, std::string> sorted;
  for (const auto& [key, performance] : performances)
    if (!(key.*part).empty()) sorted.emplace(lower_case(key.*part), key.*part);
  if (sorted.size() > kMostLabels)
    throw Error(std::format("the limit is {} {} (got {})", kMostLabels, what, sorted.size()));
  std::vector<std::string> labels;
  labels.reserve(sorted.size() + 1);
  for (const auto& [lower, label] : sorted) labels.push_back(label);
  labels.emplace_back();
  return labels;
}

Json performance_result(const std::string& condition, const std::string& road_user,
                        const Performance& performance) {
  const auto& [count, timeouts, times_s] = performance;
  const auto [low, high] = count.interval();
  const double total_s = std::accumulate(times_s.begin(), times_s.end(), 0.0);
  return {{"condition", label_or_all(condition)},
          {"road_user", label_or_all(road_user)},
          {"n_correct", count.hits},
          {"n_total", count.trials},
          {"n_timeouts", timeouts},
          {"accuracy", count.rate()},
          {"ci_low", low},
          {"ci_high", high},
          {"n_rt", times_s.size()},
          {"median_rt_s", times_s.empty() ? Json() : Json(median_of(times_s))},
          {"mean_rt_s",
           times_s.empty() ? Json() : Json(total_s / static_cast<double>(times_s.size()))}};
}

Report performance_report(const Performances& performances) {
  const auto conditions = labels_in(performances, &Performances::key_type::first, "conditions");
  const auto road_users = labels_in(performances, &Performances::key_type::second, "road users");
  Chart accuracy{{}, {.y_label = "accuracy", .size = kReportChartSize, .y_shown = {1}}};
  for (const std::string& name : road_users)
    accuracy.options.categories.push_back(label_or_all(name));
  Chart speed = accuracy;
  speed.options.y_label = "median response time (s)";
  speed.options.y_shown.clear();

  Report report;
  for (const std::string& condition : conditions) {
    Series rates{condition, {}, Stroke::kBars}, times = rates;
    for (std::size_t i = 0; i < road_users.size(); ++i) {
      const auto found = performances.find({condition, road_users[i]});
      if (found == performances.end()) continue;
      const Json& result =
          report.results.emplace_back(performance_result(condition, road_users[i], found->second));
      rates.points.push_back({static_cast<double>(i), result["accuracy"]});
      rates.errors.push_back({result["ci_low"], result["ci_high"]});
      if (result["n_rt"] > 0)
        times.points.push_back({static_cast<double>(i), result["median_rt_s"]});
    }
    if (condition.empty()) continue;
    accuracy.series.push_back(rates);
    speed.series.push_back(times);
  }
  report.figure = {{accuracy}};
  if (report.results.back()["n_rt"] > 0) report.figure = {{accuracy, speed}, 2};
  return report;
}

}  // namespace

Report accuracy_report(const TrialOptions& trials, const AccuracyOptions& options) {
  const Trials rows(trials, {"condition"},
                    {"road_user", "correct", "n_correct", "n_total", "response", "answer", "rt"});
  const bool timed = rows.has("rt"), by_road_user = rows.has("road_user");
  if (!timed && options.rt_unit != RtUnit::kAuto)
    throw OptionError("rt_unit", "has no effect, since there is no column rt");

  Performances performances;
  std::map<const TrialTable*, std::vector<double>> times_s;
  const auto score = [&](const Trial& trial) {
    return trial.timed_out() && !options.omit_timeouts ? Count{0, 1} : trial.correct();
  };
  const auto use = [&](const Trial& trial, Count count) {
    std::vector<std::string> road_users = {""};
    if (by_road_user) {  // A catch trial has none.
      const auto name = trial.table->text(trial.row, trial.table->role_column("road_user"));
      road_users.push_back(rows.label(name.empty() ? "none" : name));
    }
    const bool timeout = trial.timed_out();
    auto time_s =
        timed && count.hits == 1 && count.trials == 1 ? trial.response_time() : std::nullopt;
    if (time_s)
      times_s[trial.table].push_back(*time_s *= seconds_per_unit(*trial.table, options.rt_unit));
    for (const std::string& condition : {rows.label(trial.text("condition")), std::string()}) {
      for (const std::string& road_user : road_users) {
        Performance& performance = performances[{condition, road_user}];
        performance.count += count;
        performance.timeouts += timeout ? 1 : 0;
        if (time_s) performance.times_s.push_back(*time_s);
      }
    }
  };
  std::string note = rows.for_each_scored(use, score);
  for (const auto& [table, times] : times_s)
    if (const double median = median_of(times);
        options.rt_unit == RtUnit::kAuto && median > kSlowestMedianS)
      throw Error(std::format("{}: its median response time would be {:g} s; give --rt-unit",
                              table->path().string(), median));
  if (const std::int64_t timeouts = performances[{}].timeouts; timeouts > 0)
    note += std::format("; counted {} without a response as wrong", timeouts);
  Report report = performance_report(performances);
  report.notes.push_back(note);
  return report;
}

}  // namespace peri
