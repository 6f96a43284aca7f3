#include <set>

#include "common/scoring_flags.hpp"
#include "common/viewing_flags.hpp"
#include "peri/core/table_reader.hpp"
#include "peri/image/io.hpp"
#include "peri/jobs/pairs.hpp"
#include "peri/metric/report.hpp"
#include "peri/metric/video_score.hpp"

namespace {

constexpr int kAboveLimit = 3;

struct Outputs {
  std::optional<std::string> map, patches, distances;
  std::optional<double> fail_above;
};

/// Refuses any output that would land on an input or another output. Returns each pair's map.
std::vector<peri::Job> plan_outputs(peri::cli::Tool& tool, const peri::PairList& list,
                                    const Outputs& outputs) {
  peri::JobOptions maps{.output = outputs.map.value_or(""), .video = tool.jobs.video};
  for (const peri::ImagePair& pair : list.pairs) {
    tool.protect(pair.reference), tool.protect(pair.test);
    maps.inputs.push_back(pair.test);
  }
  std::set<std::filesystem::path> taken;
  for (const auto& path : {outputs.map, outputs.patches, outputs.distances}) {
    if (!path) continue;
    if (*path == peri::kStandardStream)
      throw peri::UsageError("standard output holds the scores; name a file");
    if (path != outputs.map && std::filesystem::is_directory(*path))
      throw peri::UsageError(*path + " is a folder; name a file for the table");
    if (path != outputs.map && peri::is_video(*path))
      throw peri::UsageError("cannot write a table to " + *path);
    tool.check_output(*path);
    if (!taken.insert(weakly_canonical(std::filesystem::absolute(*path))).second)
      throw peri::UsageError("two outputs would both go to " + *path);
  }
  if (!outputs.map || list.pairs.empty()) return {};
  maps.other_inputs = tool.jobs.other_inputs;
  std::vector<peri::Job> planned = peri::plan_jobs(maps);
  if (planned.size() != list.pairs.size())
    throw peri::OptionError("map",
                            "names its files by the test images, so each may stand only once");
  return planned;
}

/// The list's own columns, but for older distances, and then the new distances.
class DistanceTable {
 public:
  DistanceTable(const peri::PairList& list, const std::vector<std::string>& fresh) {
    for (std::size_t i = 0; i < list.columns.size(); ++i)
      if (std::ranges::count(fresh, peri::fold_name(list.columns[i]), peri::fold_name) == 0)
        kept_.push_back(i), table.columns.push_back(list.columns[i]);
    table.columns.insert(table.columns.end(), fresh.begin(), fresh.end());
  }
  void add(const peri::ImagePair& pair, const std::vector<peri::Score>& scores) {
    auto& row = table.rows.emplace_back();
    for (const std::size_t i : kept_) row.push_back(pair.cells[i]);
    std::ranges::move(peri::distance_cells(scores), std::back_inserter(row));
  }
  peri::Table table;

 private:
  std::vector<std::size_t> kept_;
};

/// Prints the summary of a pair of images, of one frame, or of a whole video.
void report(peri::cli::Tool& tool, const peri::ImagePair& pair, const peri::Json& score,
            std::optional<double> limit) {
  peri::Json json = {{"reference", pair.reference.string()}, {"test", pair.test.string()}};
  json.update(score);
  if (!score.contains("frame")) json.update(tool.provenance());
  std::string line = pair.test.string();
  if (score.contains("frame")) line += std::format("  frame {}", score.value("frame", 0));
  if (score.contains("frames")) line += std::format("  {} frames", score.value("frames", 0));
  line += std::format("  {} {:.6g}", score.value("metric", ""), peri::distance_in(score));
  const double worst = score.value("worst_probability", 0.0);
  if (score.contains("probability"))
    line += std::format("  detection {:.3f}, worst patch {:.3f}", score.value("probability", 0.0),
                        worst);
  tool.print(json, line);
  if (limit && worst > *limit)
    tool.fail(
        std::format("{}: the worst patch's {:.3f} is above {}", pair.test.string(), worst, *limit),
        kAboveLimit);
}

}  // namespace

int main(int argc, char** argv) {
  std::optional<std::string> reference, test, table;
  peri::ScoreOptions options;
  peri::PooledOptions pooled;
  Outputs outputs;
  peri::Device device;
  peri::cli::Tool tool("score",
                       "Measure distances, and predict how visible they are in the periphery");
  tool.footer("Example: peri score original.png rebuilt.png --gaze 1200,800 --map seen.png");
  tool.add_option("reference", reference, "An image, a folder, @list.txt, a video or a pattern")
      ->type_name("");
  tool.add_option("test", test, "Likewise")->type_name("");
  tool.add_option("--pairs", table,
                  "In place of those, a table with the columns reference and test")
      ->type_name("FILE");
  tool.add_option("--map", outputs.map, "Write a heat map of the detection")->type_name("OUT");
  tool.add_option("--write-patches", outputs.patches, "A table of every patch")->type_name("FILE");
  tool.add_option("--write-distances", outputs.distances, "A table for `peri calibrate metric`")
      ->type_name("FILE");
  tool.option("--fail-above", outputs.fail_above, "Exit with 3 if a patch's detection is higher")
      ->type_name("PROBABILITY");
  tool.add_shard_option();
  tool.add_video_options();
  peri::cli::ScoringFlags scoring(tool, {"lpips"});
  tool.option("--scale", pooled.windows.scale, "pooled: a window's width over its eccentricity");
  tool.option("--aspect", pooled.windows.aspect, "pooled: its radial width over its other");
  peri::cli::ViewingFlags viewing(tool);
  tool.option("--eccentricity", options.eccentricity_deg, "Take the pair as it is, all at this one")
      ->type_name("DEG");
  tool.add_device_options(device);

  return tool.run(argc, argv, [&] {
    if (table ? reference.has_value() : !test)
      throw peri::UsageError("give REFERENCE and TEST, or --pairs FILE");
    scoring.resolve();
    if (table) tool.protect(*table);
    for (const auto& input : {reference, test})
      if (input && input->starts_with('@')) tool.protect(input->substr(1));
    const auto list = table ? peri::PairList::read(*table)
                            : peri::PairList::match(reference.value_or(""), test.value_or(""));
    const bool listed = table && list.pairs[0].eccentricity_deg;
    if (table && list.pairs[0].center && !listed && !options.eccentricity_deg &&
        !scoring.calibrations.empty())
      throw peri::UsageError(
          *table +
          ": patches at x and y need an eccentricity column, --eccentricity or --calibration none");
    const bool windows = scoring.has(peri::Metric::kPooled);
    if (!windows) tool.forbid({"--scale", "--aspect"}, "without --metric pooled");
    if (listed) tool.forbid({"--eccentricity"}, "on a table that has that column");
    if (scoring.calibrations.size() > 1)
      tool.forbid({"--map"}, "on several calibrated metrics; choose one");
    if (scoring.calibrations.empty())
      tool.forbid({"--eccentricity", "--map", "--write-patches", "--fail-above"},
                  "without a calibration of this metric");
    if (scoring.calibrations.empty() || listed || options.eccentricity_deg) {
      const auto* reason = scoring.calibrations.empty() ? "without a calibration of this metric"
                                                        : "with an eccentricity";
      tool.forbid({"--display", "--native", "--ppd"}, reason);
      if (!windows) tool.forbid(viewing.gaze.names(), reason);
    }
    if (outputs.fail_above) peri::check_range("fail_above", *outputs.fail_above, 0, 1);
    options.viewing = viewing.resolve();
    options.validate();
    pooled.validate();
    const std::vector<peri::Job> maps = plan_outputs(tool, list, outputs);
    const bool video = !table && peri::is_video(reference.value_or(""));
    if (!table && video != peri::is_video(test.value_or("")))
      throw peri::UsageError("a video can be scored only against another video or pattern");
    for (const peri::ImagePair& pair : list.pairs)
      if (!video && peri::is_video(pair.test))
        throw peri::UsageError(pair.test.string() + ": videos are scored one pair at a time");
    if (!video) viewing.gaze.at({}, nullptr);
    using Paths = std::vector<std::filesystem::path>;
    const peri::VideoOptions video_options =
        tool.resolve_video(video ? Paths{list.pairs[0].reference, list.pairs[0].test} : Paths{},
                           maps.empty() ? Paths{} : Paths{maps[0].output});
    const auto mine = peri::shard_indices(tool.jobs.shard, list.pairs.size());
    tool.resolve_device(device);
    const peri::Scorer scorer = scoring.scorer(device, pooled);
    const int patch_px = scoring.calibrations.empty() ? peri::Calibration().patch_px
                                                      : scoring.calibrations[0].patch_px;

    if (video && !mine.empty()) {
      const peri::ImagePair& pair = list.pairs[0];
      const peri::VideoScoring job{
          .reference = pair.reference,
          .test = pair.test,
          .video = video_options,
          .options = options,
          .gaze = [&](peri::Size size,
                      const peri::FrameTime& time) { return viewing.gaze.at(size, &time); },
          .map = maps.empty() ? "" : maps[0].output,
          .patches = outputs.patches.value_or(""),
          .distances = outputs.distances.value_or(""),
          .provenance = tool.provenance()};
      const auto each = [&](const peri::Json& score) { report(tool, pair, score, {}); };
      for (const peri::Json& score :
           peri::score_video(scorer, job, each, peri::cli::progress_bar("frames")))
        report(tool, pair, score, outputs.fail_above);
      return;
    }
    for (const std::string& complaint : list.unmatched) tool.fail(complaint);
    DistanceTable distances(list, peri::distance_columns(scorer.meter()));
    peri::Table patches;
    const peri::Progress batch = peri::cli::progress_bar("pairs");
    std::int64_t done = 0;
    for (const std::size_t i : mine) {
      const peri::ImagePair& pair = list.pairs[i];
      std::vector<peri::Score> scores;
      const auto failure = peri::try_job(pair.test, list.pairs.size() == 1, [&] {
        const auto images = pair.read(patch_px);
        if (listed) options.eccentricity_deg = pair.eccentricity_deg;
        scores = peri::about(pair.test, [&] {
          return scorer(images.first, images.second, options,
                        mine.size() == 1 ? peri::cli::progress_bar("scoring") : peri::Progress());
        });
        for (const peri::Score& score : scores)
          if (score.detection && outputs.map)
            peri::write_image(maps[i].output, peri::detection_map(images.first, *score.detection,
                                                                  scorer.calibrations()[0]));
      });
      if (failure) tool.fail(*failure);
      for (const peri::Score& score : scores)
        report(tool, pair, peri::summarize(score, scorer.meter()), outputs.fail_above);
      if (!scores.empty()) distances.add(pair, scores);
      if (outputs.patches) peri::add_patch_rows(patches, pair.reference, pair.test, scores);
      batch(++done, std::ssize(mine));
    }
    if (distances.table.rows.empty()) return;
    if (outputs.patches) peri::write_atomically(*outputs.patches, patches.to_csv());
    if (outputs.distances) peri::write_atomically(*outputs.distances, distances.table.to_csv());
  });
}
