#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>

#include <map>
#include <regex>

#include "features/pooled_model.hpp"
#include "features/steerable.hpp"
#include "peri/core/files.hpp"
#include "peri/core/json.hpp"
#include "peri/image/io.hpp"
#include "support/support.hpp"
#include "support/tensors.hpp"
#include "tensor/convert.hpp"

namespace peri {
namespace {

using Values = std::map<std::string, double>;

std::filesystem::path reference(const std::string& name) {
  return test::source_path("tests/features/reference") / name;
}

at::Tensor read_npy(const std::string& name) {
  std::string bytes = read_file(reference(name));
  const std::size_t start = bytes.find('\n') + 1, open = bytes.find('(');
  const std::string sides = bytes.substr(open, bytes.find(')', open) - open);
  const std::regex number(R"(\d+)");
  std::vector<std::int64_t> shape;
  for (std::sregex_iterator side(sides.begin(), sides.end(), number), end; side != end; ++side)
    shape.push_back(std::stoi(side->str()));
  return at::from_blob(&bytes[start], shape, at::kDouble).to(at::kFloat);
}

/// Pairs of values that are compared, when this goes out of scope, against the largest of them.
class Group {
 public:
  Group(std::string name, double tolerance) : name_(std::move(name)), tolerance_(tolerance) {}
  ~Group() { EXPECT_LE(worst_, tolerance_ * peak_) << name_; }

  void add(double ours, const Json& theirs) {
    if (theirs.is_null()) return;
    const double difference = std::abs(ours - theirs.get<double>());
    worst_ = std::isnan(difference) ? HUGE_VAL : std::max(worst_, difference);
    peak_ = std::max(peak_, std::abs(theirs.get<double>()));
  }

 private:
  std::string name_;
  double tolerance_, worst_ = 0, peak_ = 0;
};

double autocovariance(const Values& values, const std::string& plane, int x, int y) {
  if (x < 0 || (x == 0 && y < 0)) x = -x, y = -y;
  return values.at(std::format("{}_acov_x{}_y{}", plane, x, y));
}

std::string band(const char* stem, int s, int k) { return std::format("{}_s{}_k{}", stem, s, k); }

TEST(Pyramid, MatchesPyrtools) {
  const Image image = read_image(reference("camera64.png"));
  FilterBank bank({128, 128}, {});
  for (int s = 0; s <= 4; ++s) {
    std::vector<Band> bands = {{s == 0 ? Band::kHighpass : Band::kLowpass}};
    for (int k = 0; k < 4; ++k) bands.push_back({Band::kComplex, k});
    const Size grid{128 >> s, 128 >> s};
    bank.add_level(steerable_responses(bands, grid, 4), Box::of(grid));
  }
  std::vector<at::Tensor> levels;
  bank.apply(255 * as_tensor(image)[0].repeat({1, 2, 2}), levels);  // Tiling keeps it periodic.
  const auto ours = [&](int s) {
    return levels[s][0].narrow(1, 0, 64 >> s).narrow(2, 0, 64 >> s) * (1 << 2 * s);
  };
  EXPECT_LT(test::relative_error(ours(0)[0], read_npy("pyr64_high.npy")), 2e-5);
  EXPECT_LT(test::relative_error(ours(4)[0], read_npy("pyr64_low.npy")), 2e-5);
  for (int s = 0; s < 4; ++s) {
    const at::Tensor bands = ours(s).slice(0, 2).unflatten(0, {4, 2}).movedim(1, 3);
    EXPECT_LT(test::relative_error(bands, read_npy(std::format("pyr64_level{}.npy", s))), 2e-5)
        << s;
  }
}

TEST(GlobalStatistics, MatchPlenoptic) {
  constexpr double kTolerance = 1e-4;
  const Json theirs = Json::parse(read_file(reference("global_ps_grass256.json")));
  const Image grass = read_image(reference("grass256.png"));
  const Table table = pooled_statistics(
      {{"grass", grass}},
      {.windows = {.pooling = Pooling::kGlobal}, .boundary = Boundary::kCircular});
  ASSERT_EQ(table.columns.size(), 8 + 810);
  Values ours;
  for (std::size_t i = 1; i < table.columns.size(); ++i)
    ours[table.columns[i]] = std::get<double>(table.rows.at(0)[i]);

  for (int i = 0; const std::string name : {"mean", "variance", "skew", "kurtosis", "min", "max"})
    Group(name, kTolerance).add(ours.at("pixel_" + name), theirs["pixel_statistics"][i++]);
  Group("high", kTolerance).add(ours.at("high_acov_x0_y0"), theirs["var_highpass_residual"][0]);

  const auto deviation = [&](const std::string& f) {
    return std::sqrt(autocovariance(ours, f, 0, 0));
  };
  const auto add_lags = [&](const std::string& f, const auto& expected) {
    Group group(f, kTolerance);
    for (int y = 0; y < 7; ++y)
      for (int x = 0; x < 7; ++x)
        group.add(autocovariance(ours, f, x - 3, y - 3) / autocovariance(ours, f, 0, 0),
                  expected(y, x));
  };
  Group skew("skew", kTolerance), kurtosis("kurtosis", kTolerance);
  for (int s = 0; s <= 4; ++s) {
    const std::string f = std::format("linear_s{}", s);
    skew.add(ours.at(f + "_skew"), theirs["skew_reconstructed"][s]);
    kurtosis.add(ours.at(f + "_kurtosis"), theirs["kurtosis_reconstructed"][s]);
    Group(f, kTolerance).add(deviation(f) * (1 << 2 * s), theirs["std_reconstructed"][s]);
    add_lags(f, [&](int y, int x) { return theirs["auto_correlation_reconstructed"][y][x][s]; });
  }
  Group across("across orientation", kTolerance);
  for (int s = 0; s < 4; ++s) {
    for (int k = 0; k < 4; ++k) {
      const std::string f = band("magnitude", s, k);
      Group(f, kTolerance).add(deviation(f) * (1 << 2 * s), theirs["magnitude_std"][k][s]);
      add_lags(f, [&](int y, int x) { return theirs["auto_correlation_magnitude"][y][x][k][s]; });
      for (int j = k + 1; j < 4; ++j) {
        const std::string g = band("magnitude", s, j);
        const double correlation =
            ours.at(std::format("{}_cov_{}", f, g)) / deviation(f) / deviation(g);
        across.add(correlation, theirs["cross_orientation_correlation_magnitude"][k][j][s]);
        across.add(correlation, theirs["cross_orientation_correlation_magnitude"][j][k][s]);
      }
    }
  }
}

/// The statistics of one window, for pixels from 0 to 255. Also gives its size at each level.
Values pool_in(Window window, const std::vector<at::Tensor>& bands, const Catalog& catalog,
               std::vector<Size>& extents) {
  std::vector<at::Tensor> levels;
  for (int s = 0; s <= 4; ++s) {
    const Size grid{512 >> s, 512 >> s};
    extents.push_back(window.box.size());
    levels.push_back(Pooler::create({&window, 1}, Box::of(grid), false, catalog.levels[s].plan, {})
                         ->pool(bands[s][0] * (1 << 2 * s)));
    window = halve(window, grid);
  }
  const at::Tensor moments = at::cat(levels, 1);
  Values values;
  for (const auto& statistic : catalog.statistics)
    values[statistic.name] = statistic.value(moments.data_ptr<float>());
  return values;
}

void expect_freemans(const Values& ours, const Json& his, const std::vector<Size>& extents) {
  constexpr double kTolerance = 2.5e-4;
  // His lags wrap inside a square and ours do not, so only those that cannot reach round compare.
  const auto add_lags = [&](const std::string& f, int s, const Json& lags) {
    Group group(f, kTolerance);
    const int radius = static_cast<int>(lags.size()) / 2, side = his["box_y_x_side"][s][2];
    for (int y = -radius; y <= radius; ++y)
      for (int x = -radius; x <= radius; ++x)
        if (extents[s].width + std::abs(x) <= side && extents[s].height + std::abs(y) <= side)
          group.add(autocovariance(ours, f, x, y), lags[y + radius][x + radius]);
  };
  for (int i = 0; const std::string name : {"mean", "variance", "skew", "kurtosis"})
    Group(name, kTolerance).add(ours.at("pixel_" + name), his["pixel"][i++]);
  Group("high", kTolerance).add(ours.at("high_magnitude_mean"), his["mag_mean"][0]);
  Group("low", kTolerance).add(ours.at("low_magnitude_mean"), his["mag_mean"][17]);
  add_lags("high", 0, his["high_acov"]);
  Group skew("skew", kTolerance), kurtosis("kurtosis", kTolerance);
  for (int s = 0; s <= 4; ++s) {
    const std::string f = std::format("linear_s{}", s);
    skew.add(ours.at(f + "_skew"), his["recon_skew"][s]);
    kurtosis.add(ours.at(f + "_kurtosis"), his["recon_kurt"][s]);
    add_lags(f, s, his["recon_acov"][s]);
  }
  const auto covariance = [&](const std::string& f, const std::string& g) {
    return ours.at(f == g ? f + "_variance" : std::format("{}_cov_{}", f, g));
  };
  for (int s = 0; s < 4; ++s) {
    Group means("means", kTolerance), magnitudes("magnitudes", kTolerance),
        reals("reals", kTolerance);
    Group parents("parents", kTolerance), phases("phases", kTolerance);
    for (int k = 0; k < 4; ++k) {
      const std::string m = band("magnitude", s, k), r = band("real", s, k);
      means.add(ours.at(m + "_mean"), his["mag_mean"][1 + 4 * s + k]);
      add_lags(m, s, his["mag_acov"][s][k]);
      const Json& across_scale = his["real_parent_cov"][s][k];
      for (int j = 0; j < 4; ++j) {
        if (j > k) magnitudes.add(covariance(m, band("magnitude", s, j)), his["mag_cov"][s][k][j]);
        if (j >= k) reals.add(covariance(r, band("real", s, j)), his["real_cov"][s][k][j]);
        if (s == 3) continue;
        parents.add(covariance(m, band("parent", s, j)), his["mag_parent_cov"][s][k][j]);
        phases.add(covariance(r, band("phase_re", s, j)), across_scale[j]);
        phases.add(covariance(r, band("phase_im", s, j)), across_scale[4 + j]);
      }
      for (int i = 0; const std::string shift : {"", "_right", "_left", "_down", "_up"})
        if (s == 3) phases.add(covariance(r, "lowpass" + shift), across_scale[i++]);
    }
  }
}

TEST(PooledStatistics, MatchFreemansInHisOwnWindows) {
  const Catalog catalog({}, 1);
  FilterBank bank({512, 512}, {});
  for (int side = 512; const Catalog::Level& level : catalog.levels) {
    bank.add_level(steerable_responses(level.bands, {side, side}, 4), {0, 0, side, side});
    side /= 2;
  }
  std::vector<at::Tensor> bands;
  bank.apply(255 * as_tensor(read_image(reference("camera512.png")))[0], bands);
  const std::vector<Window> closed_form = make_windows({512, 512}, {});

  for (const Json& his : Json::parse(read_file(reference("pooled_camera512.json")))) {
    SCOPED_TRACE(his["weights_file"]);
    const at::Tensor weights = read_npy(his["weights_file"]);
    const int top = his["weights_top_left_yx"][0], left = his["weights_top_left_yx"][1];
    const int height = static_cast<int>(weights.size(0)), width = static_cast<int>(weights.size(1));
    Window window{.box = {left, top, left + width, top + height}};
    window.weights.assign(weights.data_ptr<float>(), weights.data_ptr<float>() + weights.numel());
    std::vector<Size> extents;
    expect_freemans(pool_in(window, bands, catalog, extents), his, extents);

    const Window& ours = closed_form[his["index"]];
    const Box shared = ours.box.within(window.box);
    Group shape("weights", ours.angle == 0 ? 5e-3 : 2e-4);  // His tables are coarse at the seam.
    for (int y = shared.top; y < shared.bottom; ++y)
      for (int x = shared.left; x < shared.right; ++x)
        if (window.at(x, y) > 0)  // He leaves the farthest corners in no window.
          shape.add(ours.at(x, y), window.at(x, y));
  }
}

}  // namespace
}  // namespace peri
