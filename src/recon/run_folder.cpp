#include "recon/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "peri/core/error.hpp"
#include "peri/core/files.hpp"
#include "peri/core/table.hpp"

namespace peri {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunState, recipe, photos, step, seconds, best_step, best_gain_db,
                                   log)

namespace {

namespace fs = std::filesystem;
constexpr StoredFormat kCheckpointFormat{"peri-checkpoint", 1};

/// Throws if a file is there that does not begin as ours do.
void check_replaceable(const fs::path& file, std::string_view beginning) {
  if (fs::exists(file) && !read_file(file).starts_with(beginning))
    throw Error(file.string() + " would be overwritten; move it, or train into another folder");
}

}  // namespace

RunFolder::RunFolder(fs::path path) : path_(std::move(path)) {
  std::error_code code;
  if (fs::create_directories(path_, code); code)
    throw Error(std::format("cannot create {}: {}", path_.string(), code.message()));
  if (!fs::exists(checkpoint()) && (fs::exists(best_model()) || fs::exists(last_model())))
    throw Error(path_.string() + " holds a model but no checkpoint; train into another folder");
  if (!fs::exists(checkpoint()))
    check_replaceable(path_ / "log.csv", "step,seconds,learning_rate,");
  lock_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    throw Error("another process is training in " + path_.string());
  }
}

RunFolder::~RunFolder() { close(lock_); }

fs::path RunFolder::preview(int step) const {
  return path_ / "previews" / std::format("step-{:07}.png", step);
}

std::optional<StoredFormat::Arrays> RunFolder::resume(RunState& state) const {
  if (!fs::exists(checkpoint())) return {};
  const std::string bytes = read_file(checkpoint());
  auto [description, arrays] = about(checkpoint(), [&] { return kCheckpointFormat.decode(bytes); });
  RunState saved = description.get<RunState>();
  for (const auto& [key, value] : state.recipe.items())
    if (saved.recipe[key] != value)
      throw UsageError(std::format(
          "the run in {} has {} = {}, not {}; give its options, or train into another folder",
          path_.string(), key, to_text(saved.recipe[key]), to_text(value)));
  if (saved.photos != state.photos)
    throw UsageError(std::format(
        "the run in {} began on other photographs; give those, or train into another folder",
        path_.string()));
  state = std::move(saved);
  return std::move(arrays);
}

void RunFolder::write_checkpoint(const RunState& state, StoredFormat::Arrays arrays) const {
  kCheckpointFormat.write(checkpoint(), {state, std::move(arrays)});
}

void RunFolder::write_config(const std::string& config) const {
  const std::string heading = "# Written by peri train.\n";
  check_replaceable(path_ / "config.toml", heading);
  write_atomically(path_ / "config.toml", heading + config);
}

void RunFolder::write_log(const Json& log) const {
  Json columns = Json::object();
  for (const Json& row : log) columns.update(row);
  Table table;
  for (const auto& column : columns.items()) table.columns.push_back(column.key());
  for (const Json& row : log) {
    auto& cells = table.rows.emplace_back();
    for (const std::string& column : table.columns)
      cells.push_back(row.contains(column) ? Table::Cell(row[column].get<double>())
                                           : Table::Cell());
  }
  write_atomically(path_ / "log.csv", table.to_csv());
}

}  // namespace peri
