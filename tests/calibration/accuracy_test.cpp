#include "peri/calibration/report.hpp"
#include "peri/core/files.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

/// As "CONDITION ROAD_USER HITS/TRIALS TIMEOUTS MEDIAN MEAN" for each result.
std::vector<std::string> summed_up(const std::string& text, const AccuracyOptions& options = {}) {
  const test::Scratch scratch;
  write_atomically(scratch / "log.csv", text);
  const Table table = accuracy_report({.tables = {scratch / "log.csv"}}, options).summary();
  std::vector<std::string> lines;
  for (const auto& row : table.rows) {
    const auto number = [&](int column) {
      return row[column].index() == 0 ? "-" : std::format("{:g}", std::get<double>(row[column]));
    };
    lines.push_back(std::format("{} {} {}/{} {} {} {}", std::get<std::string>(row[0]),
                                std::get<std::string>(row[1]), number(2), number(3), number(4),
                                number(9), number(10)));
  }
  return lines;
}

using Lines = std::vector<std::string>;

TEST(Accuracy, IsSummedByConditionRoadUserAndBothWithTheTimesOfCorrectTrials) {
  EXPECT_EQ(summed_up("Condition;Road user;Correct;RT\nnatural;car;1;0,4\nNatural;Car;1;0,5\n"
                      "natural;car;1;1,2\nnatural;;1;\nmongrel;car;1;0,9\nmongrel;bike;0;3\n"),
            (Lines{"mongrel bike 0/1 0 - -", "mongrel car 1/1 0 0.9 0.9",
                   "mongrel all 1/2 0 0.9 0.9", "natural car 3/3 0 0.5 0.7",
                   "natural none 1/1 0 - -", "natural all 4/4 0 0.5 0.7", "all bike 0/1 0 - -",
                   "all car 4/4 0 0.7 0.75", "all none 1/1 0 - -", "all all 5/6 0 0.7 0.75"}));
}

TEST(Accuracy, ReadsPsychoPysAndJsPsychsLogsAndCountsTimeoutsAsWrong) {
  const std::string psychopy =
      "condition,intro.keys,intro.rt,key.keys,key.corr,key.rt,\n,space,9,,,,\n"
      "a,,,y,1,0.25,\na,,,None,0,,\na,,,\"['n', 'y']\",1,\"[0.1, 0.75]\",\n";
  const std::string jspsych =
      "trial_type,time_elapsed,rt,response,condition,answer\npreload,11,,,,\n"
      "video,900,250,y,a,y\nvideo,1900,null,null,a,y\nvideo,2900,750,n,a,n\n";
  for (const std::string& log : {psychopy, jspsych}) {
    EXPECT_EQ(summed_up(log).at(0), "a all 2/3 1 0.5 0.5");
    EXPECT_EQ(summed_up(log, {.omit_timeouts = true}).at(0), "a all 2/2 0 0.5 0.5");
  }
}

TEST(Accuracy, NamesABadTimeAndAnIdleUnit) {
  EXPECT_THAT([] { summed_up("condition,correct,rt\na,1,-2\n"); },
              test::throws("row 2, column \"rt\": must be between 0"));
  EXPECT_THAT([] { summed_up("condition,correct\na,1\n", {.rt_unit = RtUnit::kSeconds}); },
              test::throws<OptionError>("has no effect"));
}

}  // namespace
}  // namespace peri
