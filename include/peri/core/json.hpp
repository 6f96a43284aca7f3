#pragma once
#include <nlohmann/json.hpp>
#include <string>

namespace peri {

using Json = nlohmann::ordered_json;

/// On one line, or indented. Bytes of a file name that are not UTF-8 become U+FFFD.
std::string to_text(const Json& json, bool indented = false);

}  // namespace peri
