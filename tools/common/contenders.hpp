#pragma once
#include "common/models.hpp"
#include "peri/study/comparison.hpp"

namespace peri::cli {

/// From "[LABEL=]linear|blur|MODEL|NEAR+FAR" in the flag `field`. A file's own name may hold those
/// signs. Only tools that link LibTorch may include this.
inline Contender load_contender(Tool& tool, const char* field, const std::string& text,
                                const Device& device) {
  const auto split = [](const std::string& whole, char sign) -> std::vector<std::string> {
    const std::size_t at = whole.find(sign);
    if (at == std::string::npos || std::filesystem::exists(whole)) return {whole};
    return {whole.substr(0, at), whole.substr(at + 1)};
  };
  const std::vector<std::string> parts = split(text, '=');
  if (parts.back() == "linear") return {parts.front(), {MethodKind::kLinear}};
  if (parts.back() == "blur") return {parts.front(), {MethodKind::kBlur}};
  Contender contender{parts.front()};
  for (const std::string& name : split(parts.back(), '+'))
    contender.method.generators.push_back(load_generator(tool, field, name, name, device));
  return contender;
}

}  // namespace peri::cli
