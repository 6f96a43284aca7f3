#pragma once
#include <string>

#include "peri/core/table.hpp"

namespace peri {

/// With aligned columns, so that it reads well in a terminal too. Numbers get `digits` significant
/// digits, unless they are whole, and text is escaped so that it stays text.
std::string to_markdown(const Table& table, int digits = 4);

}  // namespace peri
