#pragma once
#include <filesystem>
#include <functional>
#include <string>

#include "peri/core/json.hpp"

namespace peri {

// JSON files whose "format" is "peri-KIND", with a "version".

/// Calls `read` with the file's content. Any failure becomes an Error that names the file.
void read_document(const std::filesystem::path& path, const std::string& kind,
                   const std::function<void(const Json&)>& read);
void write_document(const std::filesystem::path& path, const std::string& kind, const Json& body);

}  // namespace peri
