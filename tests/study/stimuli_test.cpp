#include "peri/study/stimuli.hpp"

#include <map>

#include "peri/study/paper.hpp"
#include "support/backbones.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

std::vector<StimulusSource> numbered_sources(int count) {
  std::vector<StimulusSource> sources(count);
  for (int i = 0; i < count; ++i) sources[i] = {std::format("{}.png", i), i % 2 ? "odd" : "even"};
  return sources;
}

/// How often each combination of the named columns' values occurs, from least to most.
std::vector<int> tally_of(const Table& list, const std::vector<std::string>& names) {
  std::map<std::vector<Table::Cell>, int> counts;
  for (const auto& row : list.rows) {
    std::vector<Table::Cell> key;
    key.reserve(names.size());
    for (const std::string& name : names)
      key.push_back(row.at(std::ranges::find(list.columns, name) - list.columns.begin()));
    ++counts[key];
  }
  std::vector<int> tally;
  tally.reserve(counts.size());
  for (const auto& [key, count] : counts) tally.push_back(count);
  std::ranges::sort(tally);
  return tally;
}

const DetectionOptions kPapersBlurs{.blur = {0.25, 1.25, 2.25, 3.25, 4.25}};

TEST(TrialList, HasThePapersTrialsWithTheSidesBalanced) {
  const Table list = trial_list(detection_experiment(kPapersBlurs, {}), numbered_sources(20), {5});
  EXPECT_EQ(tally_of(list, {"block", "test", "eccentricity"}), std::vector(1500, 1));
  EXPECT_EQ(tally_of(list, {"block", "image_class", "stimulus_level", "eccentricity", "answer"}),
            std::vector(300, 5));
  const std::vector<int> sides = tally_of(list, {"test", "eccentricity", "test_side"});
  EXPECT_EQ(sides.front(), 2);
  EXPECT_EQ(sides.back(), 3);
}

TEST(TrialList, PutsTheOriginalOnTheAnswersSide) {
  const Experiment experiment = detection_experiment({.blur = {2}, .eccentricity = {20}}, {});
  // 70 cm x tan 20 degrees at 64 pixels a centimetre is 1630.6.
  EXPECT_THAT(trial_list(experiment, {{"a.png", "city"}}, {}).to_csv(),
              testing::EndsWith("\n1,a.png,city,blurred,2,20,1631,left,right,reference/a.png,"
                                "blurred-2/a.png,blurred-2/a.png,reference/a.png,78.19,256\n"));
}

TEST(TrialList, DependsOnTheSeedAndObserverButNotTheInputsOrder) {
  const Experiment experiment = detection_experiment(kPapersBlurs, {});
  std::vector<StimulusSource> sources = numbered_sources(3);
  const Table first = trial_list(experiment, sources, {});
  std::ranges::reverse(sources);
  EXPECT_EQ(trial_list(experiment, sources, {}).rows, first.rows);
  EXPECT_NE(trial_list(experiment, sources, {.seed = 1}).rows, first.rows);
  Table both = trial_list(experiment, sources, {}, /*observer=*/1);
  both.rows.insert(both.rows.end(), first.rows.begin(), first.rows.end());
  EXPECT_EQ(tally_of(both, {"test", "eccentricity", "answer"}), std::vector(90, 1));
}

TEST(TrialList, HasEveryPairOfMethodsOrMongrelsInEveryArrangement) {
  const Table pairs = trial_list(preference_experiment({{"a"}, {"b"}, {"c"}, {"d"}}, Sampler({})),
                                 numbered_sources(10), {});
  EXPECT_EQ(tally_of(pairs, {"left_method", "right_method"}), std::vector(12, 5));
  for (const bool against_original : {false, true}) {
    const Experiment abx =
        abx_experiment({.scaling = {0.3, 0.6}, .against_original = against_original});
    const Table list = trial_list(abx, numbered_sources(1), {4});
    EXPECT_EQ(tally_of(list, {"a_image", "b_image", "x_image"}), std::vector(24, 1));
    EXPECT_EQ(tally_of(list, {"a_image"}).back(), against_original ? 12 : 4);
  }
}

TEST(Stimuli, RefuseDesignsThatWouldClash) {
  for (const std::string label : {"A", "reference", "../b", ""})
    EXPECT_THAT([&] { preference_experiment({{"a"}, {label}}, Sampler({})); },
                test::throws<OptionError>("a label of its own"));
  EXPECT_THAT(([] { detection_experiment({.blur = {1, 1}}, {}); }), test::throws("twice"));
  EXPECT_THAT([] { detection_experiment({.blur = {1}, .eccentricity = {3}}, {}); },
              test::throws("overlap"));
}

TEST(Stimuli, KeepThePhotographsColourTagsInEveryVersion) {
  Image photo = test::noise_image({300, 256}, 0);
  photo.color_tags.png_gamma = 45'455;
  const Output output = make_stimuli(detection_experiment(kPapersBlurs, {}), photo);
  ASSERT_EQ(output.extras.size(), 5);
  for (const auto& [name, image] : output.extras)
    EXPECT_EQ(std::get<Image>(image).color_tags.png_gamma, 45'455);
}

TEST(Stimuli, EachGuidingRateGivesWhatSynthGives) {
  const Vgg vgg = test::untrained_vgg();
  const Experiment experiment = detection_experiment(
      {.guide_percent = {3, 7.5}, .crop_size = 32, .texture = {.seed = 4, .iterations = 2}}, vgg);
  const Output output = make_stimuli(experiment, test::photo({50, 40}));
  for (const double percent : {3.0, 7.5}) {
    const TextureResult twin = TextureSynthesizer(vgg)(
        output.image, {.guide_percent = percent, .seed = 4, .iterations = 2});
    const auto& made = output.extras.at(std::format("synthesized-{}/", percent));
    EXPECT_EQ(test::max_difference(std::get<Image>(made), twin.image), 0);
  }
}

TEST(PaperCheck, AMismatchOrNanIsMarked) {
  const Table table =
      checks_table({{"", "", 0.75, 0.7549, 0.005}, {"", "", 206, 205}, {"", "", 1, NAN, 1}});
  for (std::size_t i = 0; i < 3; ++i)
    EXPECT_EQ(table.rows[i].back(), Table::Cell(i == 0 ? "ok" : "MISMATCH"));
}

}  // namespace
}  // namespace peri
