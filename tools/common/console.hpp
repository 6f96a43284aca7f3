#pragma once
#include <string>

#include "peri/core/progress.hpp"

namespace peri::cli {

// A tool's logs and progress, all on standard error.

enum class Verbosity { kQuiet, kNormal, kVerbose };
void open_console(const std::string& tool_name, Verbosity verbosity);

void log_debug(const std::string& message);
void log_info(const std::string& message);
void log_error(const std::string& message);

/// Shows how far a job is and the time left: as a bar on a terminal, or else as a line of the log
/// every minute.
Progress progress_bar(const std::string& label);

}  // namespace peri::cli
