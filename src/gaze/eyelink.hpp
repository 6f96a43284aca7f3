#pragma once
#include "peri/core/table_reader.hpp"

namespace peri {

bool is_eyelink_asc(const std::filesystem::path& path, std::string_view text);

/// The samples and messages of each block from START to END, as the table that
/// configs/gaze/eyelink-asc.json describes. An eye has no position throughout a saccade that holds
/// a blink, as SR Research advises.
TableReader read_eyelink_asc(const std::filesystem::path& path, std::string_view text);

}  // namespace peri
