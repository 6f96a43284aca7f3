#include "peri/calibration/trials.hpp"

#include "peri/core/files.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

/// As "LEVEL:HITS/TRIALS" for each row that is used.
std::string read_scored(const std::string& text, TrialOptions options = {}) {
  const test::Scratch scratch;
  write_atomically(scratch / "log.csv", text);
  options.tables = {scratch / "log.csv"};
  std::string rows;
  Trials(options, {"level"}, detection_roles())
      .for_each_scored([&](const Trial& trial, Count count) {
        rows += std::format("{}:{}/{} ", trial.number("level"), count.hits, count.trials);
      });
  return rows;
}

TEST(Trials, AreSingleOrCountedInAnySpelling) {
  EXPECT_EQ(read_scored("level,correct\n1,1\n1,FALSE\n2,yes\n2,\n"), "1:1/1 1:0/1 2:1/1 ");
  EXPECT_EQ(read_scored("Pilot\r\n\r\nLevel;N correct;N total\r\n0,75;3;4\r\n;;\r\n2;0;0\r\n"),
            "0.75:3/4 ");
}

TEST(Trials, ReadPsychoPysLogAndLeaveOutItsTimeouts) {
  const std::string log =
      "\xef\xbb\xbfstimulus_level,answer,intro.keys,key.keys,key.corr,loop.key.keys,loop.key.corr,"
      "\n"
      ",,space,,,,,\n"
      "3,left,,left,1,left,1,\n"
      "3,left,,None,0,None,0,\n"
      "5,right,,\"['right', 'left']\",0,\"['right', 'left']\",0,\n"
      "5,right,,['right'],1,['right'],1,\n";
  EXPECT_EQ(read_scored(log), "3:1/1 5:0/1 5:1/1 ");
  EXPECT_EQ(read_scored(log, {.column = {"answer=answer"}}), "3:1/1 5:0/1 5:1/1 ");
}

TEST(Trials, ReadJsPsychsLogThroughMappingsAndFilters) {
  const std::string log =
      "\"trial_type\",\"task\",\"sigma\",\"side\",\"response\"\r\n"
      "\"preload\",\"\",\"\",\"\",\"\"\r\n"
      "\"image-keyboard-response\",\"practice\",\"9\",\"left\",\"arrowleft\"\r\n"
      "\"image-keyboard-response\",\"main\",\"1\",\"left\",\"ArrowLeft\"\r\n"
      "\"image-keyboard-response\",\"main\",\"2\",\"left\",\"null\"\r\n"
      "\"image-keyboard-response\",\"main\",\"2\",\"left\",\"arrowright\"\r\n";
  for (const std::string filter : {"task=main", "task!=practice", "sigma<9", "sigma=1|2.0"})
    EXPECT_EQ(read_scored(log, {.column = {"level=sigma", "answer=side"}, .where = {filter}}),
              "1:1/1 2:0/1 ");
}

TEST(Trials, ErrorsNameTheFileRowAndColumn) {
  for (const auto& [text, message] : std::map<std::string, std::string>{
           {"level,correct\n1,1\n\nlow,1\n", R"(log.csv, row 4, column "level": must be a number)"},
           {"level,correct\n1,2\n", R"(row 2, column "correct": must be 1 or 0)"},
           {"level,n_correct,n_total\n1,5,4\n", R"("n_correct": must be between 0 and 4)"},
           {"level,n_correct,n_total\n1,0.5,4\n", R"("n_correct": must be a whole number)"},
           {"level,a.corr,b.corr\n1,1,0\n", "choose with --column correct=NAME"},
           {"level,response,answer\n1,f,left\n", "log.csv holds no correct trial"},
           {"level,rt\n1,5\n", "log.csv needs the column correct"}})
    EXPECT_THAT(std::bind_front(read_scored, text, TrialOptions()), test::throws(message));
  EXPECT_THAT([] { read_scored("level\n1\n", {.where = {"level~1"}}); },
              test::throws<OptionError>("NAME=A"));
  EXPECT_THAT([] { read_scored("level\n1\n", {.column = {"size=level"}}); },
              test::throws<OptionError>("ROLE one of"));
}

}  // namespace
}  // namespace peri
