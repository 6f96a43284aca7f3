#pragma once
#include <CLI/CLI.hpp>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "peri/core/geometry.hpp"
#include "peri/core/json.hpp"

namespace peri::cli {

/// Named values that come from flags or a TOML file, and can be listed again as resolved.
class Settings : public CLI::App {
 public:
  explicit Settings(const std::string& description = "", const std::string& name = "");

  /// Binds a flag and its config key to `value`, whose present value is the default.
  template <class T>
  CLI::Option* option(const std::string& flag, T& value, const std::string& help) {
    return track(add_option(flag, value, help)->capture_default_str(),
                 [&value] { return json_of(value); });
  }
  CLI::Option* option(const std::string& flag, bool& value, const std::string& help);

  /// Binds an enum to words, in any letter case.
  template <class Enum>
  CLI::Option* choice(const std::string& flag, Enum& value,
                      const std::vector<std::pair<std::string, Enum>>& words,
                      const std::string& help) {
    std::vector<std::string> names;
    names.reserve(words.size());
    for (const auto& word : words) names.push_back(word.first);
    return choice(
        flag, names, [&value, words](std::size_t index) { value = words[index].second; },
        [&value, words] {
          return std::ranges::find(words, value, &std::pair<std::string, Enum>::second)->first;
        },
        help);
  }

  /// Lists the flags that follow under this heading in the help.
  void start_group(const std::string& heading);

  /// Whether the user set this flag, on the command line or in a config.
  bool given(const std::string& flag) const { return count(flag) > 0; }

  /// Throws OptionError for the first of `flags` that was given, since it would have no effect.
  /// They are also left out of `resolved`. `reason` reads like "with --mask".
  void forbid(const std::vector<std::string>& flags, const std::string& reason);

  /// Every bound value by its config key.
  Json resolved() const;
  /// The same as a config file.
  std::string resolved_toml() const;

 private:
  template <class T>
  static Json json_of(const T& value) {
    return value;
  }
  template <class T>
  static Json json_of(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
  }

  CLI::Option* track(CLI::Option* option, std::function<Json()> value);
  CLI::Option* choice(const std::string& flag, const std::vector<std::string>& names,
                      const std::function<void(std::size_t)>& set,
                      const std::function<std::string()>& get, const std::string& help);

  std::vector<std::pair<std::string, std::function<Json()>>> values_;
};

/// Like `describe`, with CLI11's complaint about an unknown key in plain words.
std::string describe_usage(const std::exception& error);

/// Reads "X,Y". Throws OptionError for `field` otherwise.
Point parse_point(const std::string& field, const std::string& text);

}  // namespace peri::cli
