#pragma once
#include <string>
#include <string_view>

namespace peri {

/// Of ASCII letters only, so that the locale changes nothing.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  return lower;
}

}  // namespace peri
