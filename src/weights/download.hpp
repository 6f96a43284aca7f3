#pragma once
#include <string>

#include "peri/core/progress.hpp"

namespace peri {

/// At most the first `bytes` at an HTTP or HTTPS address. Throws Error with the cause alone.
std::string download_start(const std::string& address, std::size_t bytes, const Progress& progress);

}  // namespace peri
