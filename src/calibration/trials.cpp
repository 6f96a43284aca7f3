#include "peri/calibration/trials.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "peri/core/text.hpp"

namespace peri {
namespace {

constexpr double kLongestResponse = 1e7;  ///< In any unit.

/// The other name that a role's column often has. PsychoPy's Builder reserves "level".
std::string alias_of(const std::string& role) {
  if (role == "level") return "stimulus_level";
  if (role == "scaling") return "level";
  if (role == "eccentricity") return "eccentricity_deg";
  if (role == "rt") return "response_time";
  return role == "image_class" ? "class" : role;
}

/// Whether a column, by its folded name, is one that PsychoPy writes for this role.
bool psychopy_column(const std::string& role, const std::string& name) {
  return (role == "correct" && name.ends_with(".corr")) ||
         (role == "response" && name.ends_with(".keys")) || (role == "rt" && name.ends_with(".rt"));
}

std::vector<std::string> header_names(const std::vector<std::string>& roles,
                                      const TrialTable::Names& names) {
  std::vector<std::string> expected;
  for (const std::string& role : roles) {
    expected.push_back(names.contains(role) ? names.at(role) : role);
    if (!names.contains(role) && alias_of(role) != role) expected.push_back(alias_of(role));
  }
  return expected;
}

std::int64_t whole_number(const Trial& trial, const std::string& role, std::int64_t most) {
  const double value = trial.number(role, 0, static_cast<double>(most));
  if (value != std::round(value)) throw trial.error(role, "must be a whole number");
  return static_cast<std::int64_t>(value);
}

bool is_correct(const Trial& trial) {
  const auto among = [&](std::initializer_list<const char*> words) {
    return std::ranges::any_of(words, [&](const char* word) {
      return cell_equals(*trial.table, trial.row, trial.table->role_column("correct"), word);
    });
  };
  if (among({"1", "true", "yes", "y", "correct"})) return true;
  if (among({"0", "false", "no", "n", "incorrect", "wrong"})) return false;
  throw trial.error("correct", "must be 1 or 0, or true or false");
}

/// PsychoPy and jsPsych score a trial without a response as wrong.
bool lacks_keys(const Trial& trial) {
  const std::string name = trial.table->columns()[trial.table->role_column("correct")];
  const auto keys = trial.table->find(
      name.ends_with(".corr") ? name.substr(0, name.rfind('.')) + ".keys" : "response");
  return keys && trial.table->missing(trial.row, *keys);
}

enum class Scoring { kCounts, kCorrect, kAnswer };

Scoring scoring_of(const Trial& trial) {
  const TrialTable& table = *trial.table;
  if (table.named("response") || table.named("answer")) return Scoring::kAnswer;
  if (!table.named("correct") && trial.has("n_correct")) return Scoring::kCounts;
  if (trial.has("correct")) return Scoring::kCorrect;
  if (trial.has("response") && trial.has("answer")) return Scoring::kAnswer;
  throw Error(table.path().string() +
              " needs the column correct, or n_correct and n_total, or response and answer; "
              "name yours with --column ROLE=NAME");
}

/// The last of a list such as "['e', 'space']", and jsPsych's "ArrowLeft" as "left".
std::string_view last_key(std::string_view keys) {
  if (keys.starts_with('[') && keys.ends_with(']')) {
    keys.remove_suffix(keys.size() - 1 - keys.find_last_not_of("]'\" "));
    keys.remove_prefix(keys.find_last_of("['\", ") + 1);
  }
  constexpr std::array kArrows = {"arrowleft", "arrowright", "arrowup", "arrowdown"};
  if (std::ranges::count(kArrows, fold_name(keys)) > 0) keys.remove_prefix(5);
  return keys;
}

}  // namespace

TrialTable::TrialTable(const std::filesystem::path& path, const std::vector<std::string>& key_roles,
                       Names names)
    : TableReader(path, header_names(key_roles, names)), names_(std::move(names)) {
  for (const auto& [role, name] : names_) found_[role] = column(name);
  for (const std::string& name : header_names(key_roles, names_))
    if (!key_column_) key_column_ = find(name);
}

bool TrialTable::filled_in_trials(std::size_t column) const {
  for (std::size_t row = 0; row < rows(); ++row)
    if (!text(row, column).empty() && !missing(row, key_column_.value_or(column))) return true;
  return false;
}

std::optional<std::size_t> TrialTable::find_role(const std::string& role) const {
  if (const auto known = found_.find(role); known != found_.end()) return known->second;
  for (const std::string& name : {role, alias_of(role)})
    if (const auto same = find(name)) return found_[role] = same;
  std::optional<std::size_t> usual;
  for (std::size_t i = 0; i < columns().size(); ++i) {
    // An instruction screen has keys too, and a column may stand again under its loop's name.
    const std::string& name = columns()[i];
    if (!psychopy_column(role, fold_name(name)) || !filled_in_trials(i) ||
        find(name.substr(name.find('.') + 1)))
      continue;
    if (usual)
      throw Error(std::format(R"({} has both "{}" and "{}"; choose with --column {}=NAME)",
                              path().string(), columns()[*usual], name, role));
    usual = i;
  }
  return found_[role] = usual;
}

std::size_t TrialTable::role_column(const std::string& role) const {
  if (const auto found = find_role(role)) return *found;
  return column(role);
}

bool Trial::missing(const std::string& role) const {
  return table->missing(row, table->role_column(role));
}

std::string Trial::text(const std::string& role) const {
  const std::string_view cell = table->text(row, table->role_column(role));
  if (cell.empty()) throw error(role, "must not be empty");
  return std::string(cell);
}

double Trial::number(const std::string& role, double low, double high) const {
  return table->number(row, table->role_column(role), low, high);
}

Error Trial::error(const std::string& role, const std::string& problem) const {
  return table->error(row, table->role_column(role), problem);
}

std::optional<Count> Trial::counts(const std::string& hits_role) const {
  if (missing(hits_role) && missing("n_total")) return {};
  const std::int64_t trials = whole_number(*this, "n_total", kMaxTrialsInRow);
  const Count count{whole_number(*this, hits_role, trials), trials};
  return trials > 0 ? std::optional(count) : std::nullopt;
}

std::optional<Count> Trial::correct() const {
  const Scoring scoring = scoring_of(*this);
  if (scoring == Scoring::kCounts) return counts("n_correct");
  if (missing(scoring == Scoring::kCorrect ? "correct" : "answer") || timed_out()) return {};
  const bool right = scoring == Scoring::kCorrect ? is_correct(*this) : responded(text("answer"));
  return Count{right ? 1 : 0, 1};
}

bool Trial::timed_out() const {
  const Scoring scoring = scoring_of(*this);
  if (scoring == Scoring::kAnswer) return !missing("answer") && !responded();
  return scoring == Scoring::kCorrect && !missing("correct") && !is_correct(*this) &&
         lacks_keys(*this);
}

std::optional<double> Trial::response_time() const {
  if (missing("rt") || text("rt") == "[]") return {};
  const std::string cell = text("rt");
  const auto listed = cell.starts_with('[') ? typed_number(last_key(cell)) : std::nullopt;
  return listed && *listed >= 0 && *listed <= kLongestResponse ? *listed
                                                               : number("rt", 0, kLongestResponse);
}

bool Trial::responded() const { return !missing("response") && text("response") != "[]"; }

bool Trial::responded(const std::string& key) const {
  const std::size_t column = table->role_column("response");
  return cell_equals(*table, row, column, key) ||
         fold_name(last_key(table->text(row, column))) == fold_name(last_key(key));
}

Trials::Trials(const TrialOptions& options, const std::vector<std::string>& key_roles,
               const std::vector<std::string>& other_roles)
    : eccentricity_deg_(options.eccentricity) {
  std::set roles(key_roles.begin(), key_roles.end());
  roles.insert(other_roles.begin(), other_roles.end());
  const TrialTable::Names names = parse_column_roles("column", options.column, roles);
  const std::vector<RowFilter> filters = parse_filters("where", options.where);
  if (options.eccentricity) check_range("eccentricity", *options.eccentricity, 0, 180);
  if (options.tables.empty()) throw UsageError("there is no table");

  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path path : options.tables) {
    if (!seen.insert(std::filesystem::absolute(path).lexically_normal()).second)
      throw UsageError(path.string() + " is named twice, so its trials would count twice");
    const TrialTable& table = tables_.emplace_back(path, key_roles, names);
    const RowTest passes(table, filters);
    for (std::size_t row = 0; row < table.rows(); ++row)
      if (passes(row)) rows_.push_back({&table, row});
  }
  if (rows_.empty())
    throw Error(std::format("no row of {} passes --where", options.tables.front()));
  const auto lacks = [](const TrialTable& table) { return !table.find_role("eccentricity"); };
  if (options.eccentricity && std::ranges::none_of(tables_, lacks))
    throw OptionError("eccentricity", "has no effect, since the table has that column");
}

bool Trials::has(const std::string& role) const {
  return std::ranges::any_of(tables_,
                             [&](const auto& table) { return table.find_role(role).has_value(); });
}

std::optional<double> Trials::eccentricity_deg(const Trial& trial) const {
  if (!trial.has("eccentricity") && (eccentricity_deg_ || !has("eccentricity")))
    return eccentricity_deg_;
  return trial.number("eccentricity", 0, 180);
}

std::string Trials::label(std::string_view text) const {
  return labels_.emplace(lower_case(text), text).first->second;
}

std::string Trials::for_each_answered(const CountOf& count_of, const Use& use) const {
  std::int64_t trials = 0;
  std::size_t used = 0;
  for (const Trial& trial : rows_) {
    const std::optional<Count> count = count_of(trial);
    if (!count) continue;
    use(trial, *count);
    trials += count->trials;
    ++used;
  }
  if (used == 0) throw Error(tables_.front().path().string() + " holds no answered trial");
  std::size_t total = 0;
  for (const TrialTable& table : tables_) total += table.rows();
  std::string sentence = std::format("read {} trials from {} rows", trials, used);
  if (total > rows_.size()) sentence += std::format("; --where left out {}", total - rows_.size());
  if (rows_.size() > used)
    sentence += std::format("; left out {} without an answer", rows_.size() - used);
  return sentence;
}

std::string Trials::for_each_scored(const Use& use, const CountOf& score) const {
  std::int64_t hits = 0;
  std::string sentence = for_each_answered(score, [&](const Trial& trial, Count count) {
    use(trial, count);
    hits += count.hits;
  });
  if (hits == 0)
    throw Error(tables_.front().path().string() +
                " holds no correct trial; do its responses and answers name the same keys?");
  return sentence;
}

std::vector<std::string> detection_roles(const std::vector<std::string>& others) {
  std::vector<std::string> roles = {"correct",  "n_correct", "n_total",
                                    "response", "answer",    "eccentricity"};
  roles.insert(roles.end(), others.begin(), others.end());
  return roles;
}

}  // namespace peri
