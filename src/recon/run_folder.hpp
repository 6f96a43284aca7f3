#pragma once
#include <filesystem>
#include <optional>

#include "peri/core/json.hpp"
#include "peri/core/lock.hpp"
#include "peri/weights/stored.hpp"

namespace peri {

/// What a checkpoint holds beside the optimiser's tensors.
struct RunState {
  Json recipe;         ///< The options that decide the weights.
  std::string photos;  ///< Their fingerprint.
  int step = 0;        ///< How many are done.
  double seconds = 0;  ///< Spent in all sittings.
  int best_step = 0;
  double best_gain_db = -1e9;
  double best_lpips = 1e9;   ///< Decides in place of the gain if the loss has that term.
  Json log = Json::array();  ///< An object of numbers for each row of log.csv.
};

/// The files of a training run. Only one process at a time may hold a folder.
class RunFolder {
 public:
  explicit RunFolder(std::filesystem::path path);

  std::filesystem::path best_model() const { return path_ / "best.safetensors"; }
  std::filesystem::path last_model() const { return path_ / "last.safetensors"; }
  std::filesystem::path checkpoint() const { return path_ / "checkpoint.bin"; }
  std::filesystem::path preview(int step) const;

  /// Replaces `state` by the checkpoint's and returns its arrays, if there is one. Throws if its
  /// recipe or photographs are not those of `state`.
  std::optional<Safetensors::Arrays> resume(RunState& state) const;
  void write_checkpoint(const RunState& state, Safetensors::Arrays arrays) const;
  void write_config(const std::string& config) const;
  /// As a table and a plot.
  void write_log(const Json& log) const;

 private:
  std::filesystem::path path_;
  FolderLock lock_;
};

}  // namespace peri
