#include "peri/jobs/runner.hpp"

#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/core/progress.hpp"
#include "peri/image/io.hpp"

namespace peri {
namespace {

Json run_job(const Job& job, const Json& provenance,
             const std::function<Output(const Image&)>& work) {
  const Stopwatch stopwatch;
  Output output;
  {
    const Image input = read_image(job.input);
    output = about(job.input, [&] { return work(input); });
    output.image.color_tags = input.color_tags;
  }

  Json record = {{"input", job.input.string()},
                 {"output", job.output.string()},
                 {"width", output.image.width()},
                 {"height", output.image.height()}};
  record.update(output.results);
  write_image(job.output, output.image, to_text(provenance));
  std::error_code ignored;
  std::filesystem::remove(job.record(), ignored);  // It no longer describes the image.
  for (const auto& [name, path] : job.extras) {
    const auto& extra = output.extras.at(name);
    if (const auto* image = std::get_if<Image>(&extra)) {
      write_image(path, *image, to_text(provenance));
    } else {
      write_atomically(path, std::get<std::string>(extra));
    }
  }
  record["seconds"] = std::round(stopwatch.seconds() * 1000) / 1000;
  record.update(provenance);
  if (!job.record().empty()) write_atomically(job.record(), to_text(record, true) + "\n");
  return record;
}

}  // namespace

int run_jobs(const std::vector<Job>& jobs, const Json& provenance,
             const std::function<Output(const Image&)>& work, const JobListener& listener) {
  int failures = 0;
  for (const Job& job : jobs) {
    Json record;
    try {
      record = run_job(job, provenance, work);
    } catch (const UsageError& error) {
      // Options that do not suit one image of a batch may suit the others.
      if (jobs.size() == 1) throw;
      listener.failed(job.input.string() + ": " + describe(error));
    } catch (const Error& error) {
      listener.failed(describe(error));
    } catch (const std::exception& error) {  // Such as running out of memory.
      listener.failed(job.input.string() + ": " + describe(error));
    }
    if (record.is_null()) {
      ++failures;
    } else {
      listener.done(record);
    }
  }
  return failures;
}

}  // namespace peri
