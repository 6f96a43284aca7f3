#pragma once
#include <filesystem>

namespace peri {

/// Creates a folder if it is missing, and holds it against other processes that ask for it.
class FolderLock {
 public:
  enum Mode { kWait, kTry };
  FolderLock(const std::filesystem::path& folder, Mode mode);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

  /// With kTry: whether another process has it.
  bool taken() const { return taken_; }

 private:
  int descriptor_;
  bool taken_;
};

}  // namespace peri
