#include "peri/sampling/ranks.hpp"

#include <cmath>
#include <opencv2/core.hpp>
#include <set>

#include "image/mat.hpp"
#include "peri/sampling/sampler.hpp"
#include "support/support.hpp"

namespace peri {
namespace {

constexpr Size kTile{RankMap::kSide, RankMap::kSide};

TEST(RankMap, GivesEachRankOnce) {
  const RankMap ranks(3);
  std::set<int> seen;
  for (int i = 0; i < RankMap::kCount; ++i) seen.insert(ranks.rank(i % 256, i / 256));
  EXPECT_EQ(seen.size(), RankMap::kCount);
}

TEST(RankMap, CountIsExactAtAnySizeAndMasksAreNested) {
  const RankMap ranks(0);
  EXPECT_EQ(ranks.uniform(kTile, 0.7).count(), 459);
  for (const Size size : {Size{1, 1}, {37, 5}, {1000, 3}, {777, 513}, {3840, 2160}}) {
    Mask sparser(size);
    for (const double percent : {0.0, 0.013, 0.7, 12.0, 50.0, 99.9, 100.0}) {
      const Mask mask = ranks.uniform(size, percent);
      EXPECT_EQ(mask.count(), std::llround(percent * static_cast<double>(size.area()) / 100));
      EXPECT_EQ(mask & sparser, sparser);
      sparser = mask;
    }
  }
}

TEST(RankMap, OneSeedGivesOneMask) {
  EXPECT_EQ(RankMap(1).uniform(kTile, 12), RankMap(1).uniform(kTile, 12));
  const auto shared = (RankMap(1).uniform(kTile, 12) & RankMap(2).uniform(kTile, 12)).count();
  EXPECT_NEAR(shared, 0.12 * 0.12 * RankMap::kCount, 150);  // As many as chance gives.
}

TEST(RankMap, SpectrumIsBlueAtEveryDensity) {
  const RankMap ranks(0);
  for (const double share : {0.002, 0.007, 0.03, 0.12, 0.4, 0.88}) {
    cv::Mat pattern;
    as_mat(ranks.uniform(kTile, 100 * share)).convertTo(pattern, CV_64F, 1, -share);
    cv::Mat_<cv::Vec2d> spectrum;
    cv::dft(pattern, spectrum, cv::DFT_COMPLEX_OUTPUT);
    // Power in units of white noise's, by frequency in units of Ulichney's principal frequency.
    const double principal = 256 * std::sqrt(std::min({share, 1 - share, 0.25}));
    std::vector<double> low, peak;
    for (int v = 0; v < 256; ++v) {
      for (int u = 0; u < 256; ++u) {
        const double frequency = std::hypot(std::min(u, 256 - u), std::min(v, 256 - v)) / principal;
        const double power =
            spectrum(v, u).dot(spectrum(v, u)) / (share * (1 - share) * RankMap::kCount);
        if (frequency < 0.5) low.push_back(power);
        if (frequency > 0.9 && frequency < 1.2) peak.push_back(power);
      }
    }
    EXPECT_LT(cv::mean(low)[0], 0.12) << share;
    EXPECT_GT(cv::mean(peak)[0], 1) << share;
    EXPECT_LT(std::ranges::max(peak), 40) << share;  // A lattice would have spikes of hundreds.
  }
}

TEST(Sampler, DensityFollowsTheRegionsRoundTheGaze) {
  const SamplingOptions options{.viewing = {.gaze = Point{500, 400}}};
  const Mask mask = Sampler(options).mask({1920, 1080});
  const VisualField field(mask.size(), options.viewing);
  const auto percent_between = [&](double inner, double outer) {
    Mask ring(mask.size());
    for (int y = 0; y < mask.height(); ++y) {
      for (int x = 0; x < mask.width(); ++x) {
        const double eccentricity = field.eccentricity_deg({1.0 * x, 1.0 * y});
        ring.set(x, y, eccentricity >= inner && eccentricity <= outer);
      }
    }
    return 100.0 * static_cast<double>((mask & ring).count()) / static_cast<double>(ring.count());
  };
  EXPECT_EQ(percent_between(0, 8), 100);
  EXPECT_NEAR(percent_between(8, 9), 55, 2);
  EXPECT_NEAR(percent_between(9, 14), 12, 0.05);
  EXPECT_NEAR(percent_between(15, 90), 0.7, 0.01);
}

TEST(Sampler, RefusesJobsWithNothingToDo) {
  EXPECT_THAT([] { Sampler({.viewing = {.ppd = 60}}).mask({256, 256}); },
              test::throws("all fovea"));
  EXPECT_THAT([] { Sampler({.rate = 0.7}).mask({4, 4}); }, test::throws("no sample"));
  EXPECT_THAT([] { Sampler({.rate = NAN}); }, test::throws<OptionError>("rate must be between"));
}

}  // namespace
}  // namespace peri
