#pragma once
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "peri/calibration/binomial.hpp"
#include "peri/core/row_filter.hpp"

namespace peri {

inline constexpr std::int64_t kMaxTrialsInRow = 1'000'000;

struct TrialOptions {
  std::vector<std::string> tables;  ///< Files, such as one log for each observer.
  std::vector<std::string> column;  ///< "ROLE=NAME": the column NAME plays this role.
  /// Rows must pass all of these: "NAME=A", "NAME=A|B", "NAME!=A", "NAME<3", and so on.
  std::vector<std::string> where;
  std::optional<double> eccentricity;  ///< Of tables that have no such column.
};

/// One file, whose columns are found by the role that they play.
class TrialTable : public TableReader {
 public:
  using Names = ColumnRoles;
  TrialTable(const std::filesystem::path& path, const std::vector<std::string>& key_roles,
             Names names);

  /// The column that the user named, or else the one of the role's name, or else the only one that
  /// usually has this role, such as PsychoPy's "NAME.corr" for "correct".
  std::optional<std::size_t> find_role(const std::string& role) const;
  std::size_t role_column(const std::string& role) const;  ///< Throws if there is none.
  bool named(const std::string& role) const { return names_.contains(role); }

 private:
  bool filled_in_trials(std::size_t column) const;

  Names names_;
  std::optional<std::size_t> key_column_;  ///< A row without a value here is no trial.
  mutable std::map<std::string, std::optional<std::size_t>> found_;
};

/// One row: a single trial, or the counts of many.
struct Trial {
  const TrialTable* table;
  std::size_t row;

  bool has(const std::string& role) const { return table->find_role(role).has_value(); }
  bool missing(const std::string& role) const;
  std::string text(const std::string& role) const;  ///< Throws if it is empty.
  double number(const std::string& role, double low = -1e300, double high = 1e300) const;
  Error error(const std::string& role, const std::string& problem) const;

  /// `hits_role` out of "n_total". Empty if the row has no trials.
  std::optional<Count> counts(const std::string& hits_role) const;
  /// From "n_correct", or "correct", or whether "response" equals "answer". Empty if the row holds
  /// no answered trial.
  std::optional<Count> correct() const;
  /// Whether it is a trial that could be scored, had there been a response.
  bool timed_out() const;
  /// From "rt", in the table's unit. Of several keys the last counts.
  std::optional<double> response_time() const;
  bool responded() const;
  /// Of several keys the last counts, and "ArrowLeft" is "left".
  bool responded(const std::string& key) const;
};

/// The rows of some tables that pass the filters.
class Trials {
 public:
  /// A header names one of `key_roles`. The user may name columns for those and `other_roles`.
  Trials(const TrialOptions& options, const std::vector<std::string>& key_roles,
         const std::vector<std::string>& other_roles);
  Trials(const Trials&) = delete;
  Trials& operator=(const Trials&) = delete;

  const std::vector<Trial>& rows() const { return rows_; }
  bool has(const std::string& role) const;  ///< Whether any table does.
  /// From the row or else the options. Empty if no table has it.
  std::optional<double> eccentricity_deg(const Trial& trial) const;
  /// Labels that differ only in letter case are one, spelled as it was first asked for.
  std::string label(std::string_view text) const;

  using CountOf = std::function<std::optional<Count>(const Trial&)>;
  using Use = std::function<void(const Trial&, Count)>;
  /// Calls `use` for each row of which `count_of` gives a count. Returns a sentence on what was
  /// used and left out. Throws if nothing was used.
  std::string for_each_answered(const CountOf& count_of, const Use& use) const;
  /// The same for correct trials among all. Throws if there is none, too.
  std::string for_each_scored(const Use& use, const CountOf& score = &Trial::correct) const;

 private:
  std::deque<TrialTable> tables_;
  std::vector<Trial> rows_;
  std::optional<double> eccentricity_deg_;
  mutable std::map<std::string, std::string> labels_;
};

/// The roles that Trial::correct and Trials::eccentricity_deg read, and then `others`.
std::vector<std::string> detection_roles(const std::vector<std::string>& others = {});

}  // namespace peri
