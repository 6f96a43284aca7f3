#pragma once
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "peri/core/json.hpp"
#include "peri/image/image.hpp"
#include "peri/jobs/plan.hpp"

namespace peri {

/// What a tool makes of one input.
struct Output {
  Image image;
  Json results = Json::object();  ///< Figures for the record.
  /// By the names in JobOptions::extras: an image, or a file's text. Others are ignored.
  std::map<std::string, std::variant<Image, std::string>> extras;
};

/// What the runner tells its caller after each job.
struct JobListener {
  std::function<void(const Json& record)> done;
  std::function<void(const std::string& message)> failed;
};

/// What a tool does with its inputs.
struct Work {
  /// Makes an output of each image, for up to `batch` at once.
  std::function<std::vector<Output>(const std::vector<Image>&)> run;
  int batch = 1;
  /// For jobs in parts: takes one from the input.
  std::function<Image(const Image& input, int part)> take_part;
};

/// Runs one job, and returns the line that says why it failed, if it did. Options that do not suit
/// one file of a batch may suit the others, so a UsageError is rethrown only if the job is `alone`.
std::optional<std::string> try_job(const std::string& subject, bool alone,
                                   const std::function<void()>& body);

/// Reads each job's input, does the work, and writes the output with a record of `provenance` and
/// the results. A job of a batch is skipped if its record shows the same provenance and the same
/// files as now. A bad file stops only its own job.
void run_jobs(const std::vector<Job>& jobs, const Json& provenance, const Work& work,
              const JobListener& listener);

}  // namespace peri
