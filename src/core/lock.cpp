#include "peri/core/lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "peri/core/error.hpp"

namespace peri {

FolderLock::FolderLock(const std::filesystem::path& folder, Mode mode) {
  std::error_code code;
  if (std::filesystem::create_directories(folder, code); code)
    throw Error(std::format("cannot create {}: {}", folder.string(), code.message()));
  descriptor_ = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  // A file system without locks gives another error, and the work goes ahead.
  taken_ = flock(descriptor_, LOCK_EX | (mode == kTry ? LOCK_NB : 0)) != 0 && errno == EWOULDBLOCK;
}

FolderLock::~FolderLock() { close(descriptor_); }

}  // namespace peri
