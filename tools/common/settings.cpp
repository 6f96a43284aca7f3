#include "common/settings.hpp"

#include <cmath>
#include <set>
#include <sstream>

#include "peri/core/error.hpp"

namespace peri::cli {
namespace {

/// TOML as editors save it and people type it. Keys may have any case, and _ for -.
class Toml : public CLI::ConfigTOML {
 public:
  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::string text(std::istreambuf_iterator<char>(input), {});
    if (text.find('\0') != std::string::npos) throw UsageError("a config must be text in UTF-8");
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    std::ranges::replace(text, '\r', '\n');
    std::istringstream lines(text);
    auto entries = CLI::ConfigTOML::from_config(lines);
    std::set<std::string> keys;
    for (auto& item : entries) {
      item.name = CLI::detail::to_lower(item.name);
      std::ranges::replace(item.name, '_', '-');
      if (!keys.insert(item.fullname()).second)
        throw UsageError(std::format("the config sets \"{}\" twice", item.name));
    }
    return entries;
  }
};

}  // namespace

Settings::Settings(const std::string& description, const std::string& name)
    : CLI::App(description, name) {
  config_formatter(std::make_shared<Toml>());
  allow_config_extras(CLI::config_extras_mode::error);
}

CLI::Option* Settings::track(CLI::Option* option, std::function<Json()> value) {
  values_.emplace_back(option->get_single_name(), std::move(value));
  const bool integer = option->get_type_name().ends_with("INT");
  return option->transform([integer](std::string text) {
    // CLI11 would read "" as 0, so an unset shell variable would pass, and "010" as octal.
    if (text.empty()) throw CLI::ValidationError("the value is empty");
    if (integer) text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
    return text;
  });
}

CLI::Option* Settings::option(const std::string& flag, bool& value, const std::string& help) {
  CLI::Option* option = add_flag(flag, value, help);
  values_.emplace_back(option->get_single_name(), [&value] { return value; });
  return option;
}

CLI::Option* Settings::choice(const std::string& flag, const std::vector<std::string>& names,
                              const std::function<void(std::size_t)>& set,
                              const std::function<std::string()>& get, const std::string& help) {
  const std::string words = CLI::detail::join(names, "|");
  const auto pick = [=](const std::string& word) {
    const auto found = std::ranges::find(names, CLI::detail::to_lower(word));
    if (found == names.end()) throw OptionError(flag.substr(2), "must be one of " + words, word);
    set(found - names.begin());
  };
  return track(
      add_option_function<std::string>(flag, pick, help)->type_name(words)->default_str(get()),
      get);
}

void Settings::start_group(const std::string& heading) { option_defaults()->group(heading); }

void Settings::forbid(const std::vector<std::string>& flags, const std::string& reason) {
  for (const std::string& flag : flags) {
    const std::string key = flag.substr(2);
    if (given(flag)) throw OptionError(key, "has no effect " + reason);
    std::erase_if(values_, [&](const auto& value) { return value.first == key; });
  }
}

Json Settings::resolved() const {
  Json json = Json::object();
  for (const auto& [key, get] : values_)
    if (Json value = get(); !value.is_null()) json[key] = std::move(value);
  return json;
}

std::string Settings::resolved_toml() const {
  const Json values = resolved();
  std::string toml;
  for (const auto& [key, value] : values.items()) toml += key + " = " + to_text(value) + "\n";
  return toml;
}

std::string describe_usage(const std::exception& error) {
  constexpr std::string_view kUnknownKey = "INI was not able to parse ";
  std::string message = describe(error);
  if (!message.starts_with(kUnknownKey)) return message;
  return std::format("unknown config key \"{}\"", message.substr(kUnknownKey.size()));
}

Point parse_point(const std::string& field, const std::string& text) {
  constexpr double kFarthest = 1e6;
  std::istringstream stream(text);
  Point point;
  char comma = 0;
  if (!(stream >> point.x >> comma >> point.y) || comma != ',' || !(stream >> std::ws).eof() ||
      std::hypot(point.x, point.y) > kFarthest)
    throw OptionError(field, "must be X,Y in pixels", text);
  return point;
}

}  // namespace peri::cli
