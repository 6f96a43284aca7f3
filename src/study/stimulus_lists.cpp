#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/core/rng.hpp"
#include "peri/study/stimuli.hpp"

namespace peri {

std::vector<StimulusSource> plan_stimuli(const Experiment& experiment, JobOptions& jobs) {
  if (jobs.output.empty() || jobs.output == kStandardStream)
    throw OptionError("output", "must name a folder");
  const auto folder = [root = std::filesystem::path(jobs.output)](const std::string& version) {
    return (root / version / "").string();  // The slash keeps "blurred-1.25" from naming a file.
  };
  for (const StimulusVersion& version : experiment.versions)
    jobs.extras[version.name + "/"] = {folder(version.name)};
  jobs.output = folder(Experiment::kReference);

  JobOptions whole = jobs;
  whole.shard = JobOptions().shard;
  std::vector<StimulusSource> sources;
  for (const Job& job : plan_jobs(whole))
    sources.push_back(
        {job.output.filename(),
         std::filesystem::absolute(job.input).lexically_normal().parent_path().filename()});
  return sources;
}

Output make_stimuli(const Experiment& experiment, const Image& photo, const Progress& progress) {
  Output output{experiment.reference(photo)};
  for (std::int64_t done = 0; const auto& [name, make] : experiment.versions) {
    progress(done++, std::ssize(experiment.versions), name);
    Output version = make(output.image);
    version.image.color_tags = photo.color_tags;  // Or a viewer might tell it by its colours.
    output.extras[name + "/"] = std::move(version.image);
    output.results["stimuli"][name] = version.results;
  }
  progress(std::ssize(experiment.versions), std::ssize(experiment.versions));
  return output;
}

bool has_stimuli(const std::filesystem::path& folder, const Experiment& experiment,
                 const StimulusSource& source) {
  const auto is_there = [&](const std::string& name) { return exists(folder / source.path(name)); };
  return is_there(Experiment::kReference) &&
         std::ranges::all_of(experiment.versions, is_there, &StimulusVersion::name);
}

void TrialListOptions::validate() const { check_range("repetitions", repetitions, 1, 1000); }

Table trial_list(const Experiment& experiment, std::vector<StimulusSource> sources,
                 const TrialListOptions& options, int observer) {
  options.validate();
  // Sources of one class take consecutive turns, so that each class is balanced too.
  std::ranges::sort(sources, {}, &StimulusSource::file);
  Rng(options.seed).shuffle(sources);
  std::ranges::stable_sort(sources, {}, &StimulusSource::image_class);

  Table list{{"block", "source", "image_class"}};
  list.columns.insert(list.columns.end(), experiment.columns.begin(), experiment.columns.end());
  Rng rng = Rng(options.seed).fork(observer);
  for (int block = 0; block < options.repetitions; ++block) {
    std::vector<std::vector<Table::Cell>> rows;
    for (std::size_t place = 0; place < sources.size(); ++place) {
      const StimulusSource& source = sources[place];
      const std::vector<Arrangements> trials = experiment.trials(source);
      if (const auto count = trials.size() * sources.size() * options.repetitions;
          count > kMaxTrialsInList)
        throw UsageError(
            std::format("{} trials are over the limit of {} in a list", count, kMaxTrialsInList));
      for (std::size_t i = 0; i < trials.size(); ++i) {
        const auto& cells = trials[i][(i + place + block + observer) % trials[i].size()];
        rows.push_back({block + 1.0, source.file, source.image_class});
        rows.back().insert(rows.back().end(), cells.begin(), cells.end());
      }
    }
    rng.shuffle(rows);
    std::ranges::move(rows, std::back_inserter(list.rows));
  }
  return list;
}

Table stimulus_pairs(const Experiment& experiment, const std::vector<StimulusSource>& sources) {
  Table pairs{{"reference", "test", "source", "image_class"}};
  for (const StimulusSource& source : sources)
    for (const StimulusVersion& version : experiment.versions)
      pairs.rows.push_back({source.path(Experiment::kReference), source.path(version.name),
                            source.file, source.image_class});
  return pairs;
}

}  // namespace peri
