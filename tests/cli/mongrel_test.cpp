#include "peri/core/files.hpp"
#include "peri/core/json.hpp"
#include "peri/image/io.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

class MongrelTool : public testing::Test {
 protected:
  MongrelTool() {
    write_image(scratch / "color.png", test::noise_image({45, 33}, 1));
    write_image(scratch / "gray.png", test::noise_image({40, 40}, 2, 1, 16));
  }

  Json run(const std::string& arguments) const {
    const test::Outcome outcome = scratch.run("peri mongrel --json --threads 1 " + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return Json::parse(outcome.out);
  }

  test::Scratch scratch;
};

TEST_F(MongrelTool, WritesEveryOutputAndSaysHowFarItGot) {
  const Json result =
      run("gray.png -o out.png --iterations 5 --scale 1 --write-statistics stats.csv "
          "--write-windows windows.png --write-snapshots steps.png --write-loss loss.png");
  EXPECT_EQ(result["iterations"], 5);
  EXPECT_EQ(result["converged"], false);
  EXPECT_EQ(result["stopped_by"], "iterations");
  EXPECT_EQ(result["families"].size(), 12);
  EXPECT_GT(result["error"], result["options"]["tolerance"]);

  const Image mongrel = read_image(scratch / "out.png");
  EXPECT_EQ(mongrel.size(), (Size{40, 40}));
  EXPECT_EQ(mongrel.channels(), 1);
  EXPECT_EQ(mongrel.bit_depth(), 16);
  EXPECT_EQ(read_image(scratch / "windows.png").size(), mongrel.size());
  EXPECT_GT(read_image(scratch / "steps.png").width(), 5 * 160);  // 0, 1, 4, 5 and the original.
  EXPECT_EQ(read_image(scratch / "loss.png").channels(), 3);
  const std::string table = read_file(scratch / "stats.csv");
  EXPECT_THAT(table, testing::StartsWith("image,ring,angle,x,y,area,"));
  EXPECT_THAT(table, testing::ContainsRegex("\noriginal,.*\nmongrel,"));
}

TEST_F(MongrelTool, MatchesColorJointlyByDefault) {
  const Json result = run("color.png -o out.png --scales 2 --tolerance 0.2");
  EXPECT_EQ(result["converged"], true);
  EXPECT_LE(result["error"], 0.2);
  EXPECT_TRUE(result["families"].contains("chroma_across_channels"));
  EXPECT_EQ(read_image(scratch / "out.png").channels(), 3);
}

TEST_F(MongrelTool, StartsFromAFileAndNeverOverwritesIt) {
  const Image start = test::noise_image({40, 40}, 3, 1);
  write_image(scratch / "start.png", start);
  run("gray.png -o out.png --start start.png --iterations 0 --pooling global");
  EXPECT_LT(test::max_difference(read_image(scratch / "out.png"), start), 1e-5);
  scratch.expect_error("peri mongrel gray.png -o start.png --start start.png", 2, "start.png");
}

TEST_F(MongrelTool, RefusesOptionsThatAreWrongOrIdle) {
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"--scale nan", "--scale must be between"},
           {"--pooling global --gaze 1,2", "--gaze has no effect"},
           {"--model energy --lags 5", "--lags has no effect"},
           {"--start color.png --seed 3", "--seed has no effect"},
           {"--color recolor", "--color has no effect"},
           {"--precision bfloat16", "--precision must be float32"}})
    scratch.expect_error("peri mongrel gray.png -o out.png " + arguments, 2, message);
  scratch.expect_error("peri mongrel gray.png -o out.png --start color.png", 1, "45x33");
  EXPECT_FALSE(std::filesystem::exists(scratch / "out.png"));
}

}  // namespace
}  // namespace peri
