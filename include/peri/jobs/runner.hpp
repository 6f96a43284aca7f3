#pragma once
#include <functional>
#include <map>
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

/// Reads each job's input, calls `work`, and writes the output with a record of `provenance` and
/// the results. A bad file stops only its own job. Returns how many failed.
int run_jobs(const std::vector<Job>& jobs, const Json& provenance,
             const std::function<Output(const Image&)>& work, const JobListener& listener);

}  // namespace peri
