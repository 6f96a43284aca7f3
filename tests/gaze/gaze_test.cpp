#include "peri/gaze/gaze.hpp"

#include <cmath>
#include <set>

#include "peri/core/files.hpp"
#include "peri/core/rng.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

GazeTrack track_of(const std::string& text, const GazeOptions& options = {}) {
  const test::Scratch scratch;
  write_atomically(scratch / "gaze.txt", text);
  return GazeRecording(scratch / "gaze.txt", options).on({800, 600});
}

/// As "X,Y" for each of these frames of a video with 10 a second.
std::string path_of(const std::string& text, const GazeOptions& options = {},
                    const std::vector<int>& frames = {0, 1, 2}) {
  const GazeTrack track = track_of(text, options);
  std::string path;
  for (const int frame : frames) {
    const auto [x, y] = track.at(frame, frame / 10.0);
    path += std::format("{}{:g},{:g}", path.empty() ? "" : " ", x, y);
  }
  return path;
}

void expect_refusal(const std::string& text, const GazeOptions& options, const std::string& part) {
  EXPECT_THAT([&] { track_of(text, options); }, test::throws(part));
}

/// Each file below looks at one place, loses the eye, and then looks at another.
constexpr auto kTwoPlaces = "200,150 200,150 600,300";

TEST(Gaze, RecognisesEachTrackerWithItsUnitsOriginAndLostSamples) {
  const std::vector<std::pair<std::string, std::string>> files = {
      {"plain", "Pilot\n\nFrame;X;Y\n0;200,0;150\n1;;\n2;600;300\n"},
      {"plain", "time,x,y\n0,200,150\n0.1,NaN,NaN\n0.2,600,300\n"},
      {"pupil-core",
       "gaze_timestamp,world_index,confidence,norm_pos_x,norm_pos_y\r\n"
       "-5,0,0.9,0.25,0.75\r\n-4.95,1,0.1,0.9,0.9\r\n-4.9,2,1,0.75,0.5\r\n"},
      {"pupil-neon",
       "timestamp [ns],gaze x [px],gaze y [px],worn,blink id\n1700000000000000001,200,150,1.0,\n"
       "1700000000090000001,5,5,0.0,\n1700000000100000001,5,5,1.0,1\n1700000000200000001,600,300,1."
       "0,\n"},
      {"pupil-neon",
       "timestamp [ns],gaze position on surface x [normalized],gaze position on surface y "
       "[normalized]\n"
       "1000000000,0.25,0.25\n1100000000,,\n1200000000,0.75,0.5\n"},
      {"tobii",
       "Recording timestamp [\u03bcs]\tSensor\tEvent\tGaze point X [DACS px]\tGaze point Y [DACS "
       "px]\n"
       "0\tEye Tracker\t\t9\t9\n500000\t\tVideoStimulusStart\n500000\tEye Tracker\t\t200\t150\n"
       "600000\tGyroscope\t\t9\t9\n600000\tEye Tracker\n700000\tEye Tracker\t\t600\t300\n"},
      {"tobii",
       "Recording timestamp [ms]\tGaze point X\tGaze point Y\tGaze point X (MCSnorm)\tGaze point Y "
       "(MCSnorm)\n"
       "70\t9\t9\t0,25\t0,25\n170\n270\t9\t9\t0,75\t0,5\n"},
      {"eyelink-report",
       "TIMESTAMP\tLEFT_GAZE_X\tLEFT_GAZE_Y\tLEFT_IN_BLINK\tRIGHT_GAZE_X\tRIGHT_GAZE_Y\n"
       "900\t190\t140\t0\t210\t160\n1000\t9\t9\t1\t.\t.\n1100\t.\t.\t0\t600\t300\n"},
      {"gazepoint",
       "TIME(2000/01/01 00:00:00.000),TIMETICK(f=10000000),BPOGX,BPOGY,BPOGV,\n"
       "3,1,0.25,0.25,1,\n3.1,2,0.9,0.9,0,\n3.2,3,0.75,0.5,1,\n"},
      {"eyelink-asc",
       "** CONVERTED FROM a.edf\n\t  -63  7  -44  4\nMSG\t1 GAZE_COORDS 0.00 0.00 1599.00 1199.00\n"
       "START\t900 \tRIGHT\tSAMPLES\nSAMPLES\tGAZE\tRIGHT\tRATE\t1000.00\n"
       "900\t  400.0\t  300.0\t  288.0\t...\nSSACC R  950\n950\t9.0\t9.0\t99.0\t...\nSBLINK R 960\n"
       "960\t   .\t   .\t    0.0\t...\nEBLINK R 960\t960\t1\n970\t9.0\t9.0\t99.0\t...\n"
       "ESACC R  950\t970\n1100\t1200.0\t600.0\t288.0\t...\nEND\t1101\n1200\t9\t9\t9\n"}};
  for (const auto& [format, text] : files) {
    EXPECT_EQ(track_of(text).summary()["format"], format);
    EXPECT_EQ(path_of(text), kTwoPlaces) << text;
  }
  EXPECT_EQ(path_of("0\t190\t150\t9\t210\t150\t9\t.....\n200\t.\t.\t0.0\t600\t300\t9\t.C...\n",
                    {.format = "eyelink-asc"}),
            kTwoPlaces);
}

TEST(Gaze, ReadsOtherTrackersByAMappingOrAFormatFile) {
  const std::string log = "Clock,U,V,Q\n9000,-200,150,1\n9100,7,7,0.2\n9200,200,0,1\n";
  expect_refusal(log, {}, "--gaze-column x=NAME); it has Clock, U, V, Q");
  EXPECT_EQ(path_of(log, {.column = {"time=clock", "x=u", "y=v"},
                          .valid = {"Q>0.5"},
                          .time_unit = "ms",
                          .start = "first",
                          .origin = "center"}),
            kTwoPlaces);
  const test::Scratch scratch;
  const GazeOptions own{.format = scratch / "own.json"};
  write_atomically(scratch / "own.json",
                   R"({"positions": [{"x": "U", "y": "V"}], "origin": "center",
                                             "time": {"Clock": "ms"}, "valid": ["Q>0.5"]})");
  EXPECT_EQ(path_of(log, own), kTwoPlaces);
  write_atomically(scratch / "own.json", R"({"positions": [{"z": "U"}]})");
  expect_refusal(log, own, "own.json: unknown key \"z\"");

  const std::string smart_eye =
      "RealTimeClock\tClosestWorldIntersection.objectPoint.x\tClosestWorldIntersection.objectPoint."
      "y\n"
      "132000000000000000\t200\t450\n132000000002000000\t600\t300\n";
  expect_refusal(smart_eye, {}, "needs --gaze-units and --gaze-origin");
  EXPECT_EQ(path_of(smart_eye, {.units = "pixels", .origin = "bottom-left"}), kTwoPlaces);
}

TEST(Gaze, FindsTheVideoInTimeAndOnTheScreen) {
  const std::string table = "time,x,y,note\n5,1000,500,\n5.1,1200,700,go\n";
  EXPECT_EQ(path_of(table, {.offset = 4.9}), "1000,500 1000,500 1200,700");
  EXPECT_EQ(path_of(table, {.start = "note=go", .offset = -0.1}), "1000,500 1200,700 1200,700");
  EXPECT_EQ(path_of(table, {.screen = {2000, 1200}}, {0}), "400,250");
  EXPECT_EQ(path_of(table, {.rect = {900, 400, 400, 300}}, {0}), "200,200");
  EXPECT_EQ(path_of("frame,x,y\n1,200,150\n3,600,300\n", {.first_frame = 1}), kTwoPlaces);
  expect_refusal("frame,x,y\n0,1,1\n", {.offset = 1}, "gaze_offset has no effect");
  expect_refusal(table, {.units = "fraction", .rect = {0, 0, 9, 9}}, "needs --gaze-screen");
  expect_refusal(table, {.screen = {0, 9}}, "positive width and height");
}

TEST(Gaze, HoldsEachRowOfASparseTableExactly) {
  const std::string table = "frame,x,y\n0,100,100\n25,103,100\n";
  EXPECT_EQ(path_of(table, {}, {0, 24, 25, 999}), "100,100 100,100 103,100 103,100");
  EXPECT_TRUE(track_of(table).covers(999, 99.9));
  EXPECT_FALSE(track_of("frame,x,y\n5,1,1\n").covers(4, 0.4));
}

TEST(Gaze, StandsStillThroughJitterStraysAndBlinksAndMovesWithEachSaccade) {
  for (const int rate : {25, 1000}) {
    Rng rng(1);
    std::string table = "time,x,y\n";
    for (int i = 0; i < 4 * rate; ++i) {
      const double time = static_cast<double>(i) / rate, stray = i % rate == 7 ? 90 : 0;
      const double x = 100 + 150 * std::floor(time) + 5 * rng.normal() + stray,
                   y = 300 + 5 * rng.normal();
      const bool blink = i % rate >= rate * 3 / 5 && i % rate < rate * 4 / 5;
      table += blink ? std::format("{},,\n", time) : std::format("{},{},{}\n", time, x, y);
    }
    const GazeTrack track = track_of(table);
    std::set<std::pair<double, double>> points;
    for (int frame = 0; frame < 100; ++frame) {
      const auto [x, y] = track.at(frame, frame / 25.0);
      EXPECT_NEAR(x, 100 + 150 * std::floor(frame / 25.0), 4) << rate << " Hz, frame " << frame;
      points.emplace(x, y);
    }
    EXPECT_EQ(points.size(), 4);
    EXPECT_THAT(track.describe(),
                testing::EndsWith("20.0% lost, 4 fixations, 100.0% on the frame"));
    EXPECT_TRUE(track.covers(99, 3.96));
    EXPECT_FALSE(track.covers(102, 4.08));
  }
}

TEST(Gaze, FollowsAPursuitInStepsOrWithoutARadiusExactly) {
  std::string table = "frame,x,y\n";
  for (int frame = 0; frame < 100; ++frame) table += std::format("{},{},300\n", frame, 4 * frame);
  const GazeTrack stepped = track_of(table), exact = track_of(table, {.radius = 0});
  for (int frame = 0; frame < 100; ++frame) {
    EXPECT_NEAR(stepped.at(frame, 0).x, 4 * frame, 20);
    EXPECT_EQ(exact.at(frame, 0).x, 4 * frame);
  }
}

TEST(Gaze, DropsTheSamplesBesideATrackersBlink) {
  std::string table = "TIME,BPOGX,BPOGY,BPOGV\n";
  for (int i = 0; i < 50; ++i)  // The lid drags the gaze down before the eye is lost.
    table += std::format("{},{},{},{:d}\n", i / 100.0, i < 30 ? 0.25 : 0.75,
                         i < 17 || i > 32 ? 0.25 : 0.9, i < 20 || i >= 30);
  EXPECT_EQ(path_of(table, {}, {1, 2, 3, 4}), "200,150 200,150 200,150 600,150");
}

TEST(Gaze, NeverMixesRecordings) {
  const std::string table = "participant,frame,x,y\nAnn,0,1,2\nBo,0,3,4\n";
  expect_refusal(table, {},
                 R"("participant" (Ann, Bo); pick one, as with --gaze-where "participant=Ann")");
  EXPECT_EQ(path_of(table, {.where = {"participant=bo"}}, {0}), "3,4");
  expect_refusal(table, {.where = {"participant=Cy"}}, "passes --gaze-where");
  expect_refusal("frame,x,y\n0,1,1\n1,1,1\n0,9,9\n", {}, "row 4, column \"frame\": runs backwards");
  expect_refusal("frame,time,x,y\n5,0,1,1\n0,1,9,9\n", {},
                 "row 3, column \"frame\": runs backwards");

  const std::string blocks =
      "** CONVERTED FROM a.edf\nSTART\t0\tLEFT\n0\t1\t2\t9\nEND\t1\n"
      "START\t500\tLEFT\n500\t9\t9\t9\nMSG\t600 clip on\n600\t300\t400\t9\nEND\t601\n";
  expect_refusal(blocks, {}, "more than one \"block\" (1, 2)");
  EXPECT_EQ(path_of(blocks, {.where = {"block=2"}, .start = "message=clip on"}, {0}), "300,400");
}

TEST(Gaze, NamesWhatIsWrongWithAFile) {
  expect_refusal("frame,x,y\n0,1,1\n1,left,1\n", {},
                 R"(row 3, column "x": must be a number (got "left"))");
  expect_refusal("frame,x,y\n0.5,1,1\n", {}, "must be a whole number");
  expect_refusal("x,y\n1,1\n", {}, "no column of frames or times");
  expect_refusal("frame,x,y\n0,,\n", {}, "samples are lost");
  expect_refusal("frame,x,y\n0,0.5,0.4\n", {}, "look like fractions");
  expect_refusal("** CONVERTED FROM a.edf\nSAMPLES\tHREF\tLEFT\n", {},
                 "row 2: the samples are not on the screen");
  std::string milliseconds;
  for (int i = 0; i < 20; ++i) milliseconds += std::format("{},5,5\n", 20 * i);
  for (const char* header : {"time,x,y\n", "Recording timestamp,Gaze point X,Gaze point Y\n"}) {
    expect_refusal(header + milliseconds, {}, "Hz; give --gaze-time-unit");
    EXPECT_NEAR(track_of(header + milliseconds, {.time_unit = "ms"}).summary()["duration_s"], 0.38,
                1e-9);
  }
}

}  // namespace
}  // namespace peri
