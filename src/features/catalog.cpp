// The model of Freeman and Simoncelli (2011), written out. In names, s is the level, k the
// orientation, and x and y the lag.
#include "features/catalog.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>

namespace peri {
namespace {

using enum PoolPlan::Kind;
using enum Catalog::Statistic::Kind;

/// A pooled plane and its name.
struct Plane {
  int index = 0;
  std::string name;
  int channel = 0;
};
using Planes = std::vector<Plane>;

/// Collects the statistics of one level. Columns are known only once its plan is complete, so each
/// request leaves a function to be called then.
class LevelWriter {
 public:
  LevelWriter(Catalog& catalog, std::vector<Band> bands, int lags)
      : catalog_(catalog), level_(catalog.levels.emplace_back(std::move(bands))) {
    const auto reals = std::ranges::count(level_.bands, false, &Band::is_complex);
    if (reals % 2 == 1) level_.bands.insert(level_.bands.begin() + reals, Band{});
    plan_.lag_radius = lags / 2;
  }

  /// Adds a band of one channel as a source, and returns the planes that come of it.
  Planes source(int channel, Band band, PoolPlan::Kind kind,
                const std::vector<std::string>& names) {
    int position = 0, parts = 0;
    for (const Band& other : level_.bands) {
      if (other.kind == band.kind && other.index == band.index) position = parts;
      parts += other.is_complex() ? 2 : 1;
    }
    Planes planes;
    for (int index = plan_.add_source(kind, channel * parts + position); const auto& name : names)
      planes.push_back({index++, name, channel});
    return planes;
  }

  /// In units of the deviation of `spread`.
  void mean(const char* family, const Plane& f, const Plane& spread) {
    later_.emplace_back([=, this] { add(family, f, "mean", kMean, f.index, {deviation(spread)}); });
  }

  /// In a fixed unit.
  void plain_mean(const char* family, const Plane& f) {
    constexpr float kWeight = 1 / (kPlainMeanUnit * kPlainMeanUnit);
    later_.emplace_back([=, this] { add(family, f, "mean", kMean, f.index, {}, kWeight); });
  }

  /// In units of itself.
  void energy(const char* family, const Plane& f) {
    later_.emplace_back(
        [=, this] { add(family, f, "mean", kMean, f.index, {unit(f.index, kVarianceFloor, 1)}); });
  }

  void covariance(const char* family, const Plane& a, const Plane& b) {
    const int pair = static_cast<int>(plan_.pairs.size());
    if (a.index != b.index) plan_.pairs.push_back({a.index, b.index});
    later_.emplace_back([=, this] {
      const std::array units = {deviation(a), deviation(b)};
      if (a.index == b.index)
        return add(family, a, "variance", kVariance, plan_.variance_column(a.index), units);
      const std::string other = a.channel == b.channel ? "" : Catalog::prefix(b.channel);
      add(family, a, "cov_" + other + b.name, kCovariance, plan_.pair_column(pair), units);
    });
  }

  /// Third and fourth moments, in units of the fourth: dividing by the variance, as skew and
  /// kurtosis do, would let one bright pixel in a flat window outweigh everything else.
  void shape(const Plane& f) {
    const int index = static_cast<int>(plan_.shaped.size());
    plan_.shaped.push_back(f.index);
    later_.emplace_back([=, this] {
      constexpr float kFloor = 3 * kVarianceFloor * kVarianceFloor;
      const int third = plan_.shape_column(index), fourth = third + 1;
      add("skew_kurtosis", f, "skew", kSkew, third, {unit(fourth, kFloor, 0.75)});
      add("skew_kurtosis", f, "kurtosis", kKurtosis, fourth, {unit(fourth, kFloor, 1)}, 0.25);
    });
  }

  void autocovariance(const char* family, const Plane& f) {
    const int index = static_cast<int>(plan_.lagged.size());
    plan_.lagged.push_back(f.index);
    later_.emplace_back([=, this] {
      for (int column = plan_.lag_column(index); const auto& [x, y] : plan_.lags())
        add(family, f, std::format("acov_x{}_y{}", x, y),
            x == 0 && y == 0 ? kVariance : kCovariance, column++, {deviation(f), deviation(f)});
    });
  }

  void finish() {
    for (const auto& request : later_) request();
    catalog_.columns += plan_.columns();
  }

 private:
  int unit(int column, float floor, float power) {
    const Catalog::Unit wanted{catalog_.columns + column, floor, power};
    auto& units = catalog_.units;
    const auto same = [&](const auto& u) { return u.column == wanted.column && u.power == power; };
    if (std::ranges::none_of(units, same)) units.push_back(wanted);
    return static_cast<int>(std::ranges::find_if(units, same) - units.begin());
  }

  int deviation(const Plane& f) {
    return unit(plan_.variance_column(f.index), kVarianceFloor, 0.5);
  }

  void add(const char* family, const Plane& f, const std::string& what,
           Catalog::Statistic::Kind kind, int column, std::array<int, 2> units, float weight = 1) {
    const std::string name = (f.channel > 0 ? "chroma_" : "") + std::string(family);
    auto& families = catalog_.families;
    auto member = std::ranges::find(families, name, &Catalog::Family::name);
    if (member == families.end()) member = families.insert(member, {name});
    ++member->size;
    catalog_.statistics.push_back({std::format("{}{}_{}", Catalog::prefix(f.channel), f.name, what),
                                   kind, catalog_.columns + column,
                                   catalog_.columns + plan_.variance_column(f.index),
                                   static_cast<int>(member - families.begin()), units, weight});
  }

  Catalog& catalog_;
  Catalog::Level& level_;
  PoolPlan& plan_ = level_.plan;
  std::vector<std::function<void()>> later_;
};

std::vector<Band> texture_bands(const PooledOptions& options, int level) {
  std::vector<Band> bands = {{Band::kReconstruction}};
  const auto add = [&](Band::Kind kind, int count) {
    for (int index = 0; index < count; ++index) bands.push_back({kind, index});
  };
  if (level == 0) add(Band::kPixels, 1), add(Band::kHighpass, 1);
  if (level == options.scales) add(Band::kLowpass, 1);
  if (level == options.scales - 1) add(Band::kCoarser, Band::kShifts);
  if (level < options.scales) add(Band::kComplex, options.orientations);
  if (level < options.scales - 1) add(Band::kParent, options.orientations);
  return bands;
}

/// The statistics of one octave. Adds its magnitudes and real parts to `shared`.
void write_octave(LevelWriter& out, const PooledOptions& options, int s, int channel,
                  Planes& shared) {
  const bool coarsest = s == options.scales - 1;
  Planes magnitudes, reals, parents, phases;
  for (int k = 0; k < options.orientations; ++k) {
    const auto name = [&](const char* stem) { return std::format("{}_s{}_k{}", stem, s, k); };
    const Planes own =
        out.source(channel, {Band::kComplex, k}, kBand, {name("magnitude"), name("real")});
    magnitudes.push_back(own[0]), reals.push_back(own[1]);
    shared.insert(shared.end(), own.begin(), own.end());
    if (coarsest) continue;
    const Planes parent = out.source(channel, {Band::kParent, k}, kParent,
                                     {name("parent"), name("phase_re"), name("phase_im")});
    parents.push_back(parent[0]), phases.push_back(parent[1]), phases.push_back(parent[2]);
  }
  const std::array<std::string, Band::kShifts> shifts = {"", "_right", "_left", "_down", "_up"};
  for (int i = 0; coarsest && i < Band::kShifts; ++i)
    phases.push_back(out.source(channel, {Band::kCoarser, i}, kReal, {"lowpass" + shifts[i]})[0]);

  for (int k = 0; k < options.orientations; ++k) {
    out.mean("magnitude_mean", magnitudes[k], magnitudes[k]);
    out.autocovariance("magnitude_autocovariance", magnitudes[k]);
    for (int j = k + 1; j < options.orientations; ++j)
      out.covariance("magnitude_across_orientation", magnitudes[k], magnitudes[j]);
    for (const Plane& parent : parents)
      out.covariance("magnitude_across_scale", magnitudes[k], parent);
    for (int j = k; j < options.orientations; ++j)
      out.covariance("real_across_orientation", reals[k], reals[j]);
    for (const Plane& phase : phases)
      out.covariance(coarsest ? "real_against_lowpass" : "phase_across_scale", reals[k], phase);
  }
}

/// The statistics of one channel at level `s`. Returns the planes that are compared across
/// channels.
Planes write_texture(LevelWriter& out, const PooledOptions& options, int s, int channel) {
  Planes shared =
      out.source(channel, {Band::kReconstruction}, kReal, {std::format("linear_s{}", s)});
  if (s == 0) {
    const Plane pixels = out.source(channel, {Band::kPixels}, kReal, {"pixel"})[0];
    out.mean("pixel_mean", pixels, pixels);
    out.covariance("pixel_variance", pixels, pixels);
    out.shape(pixels);
    const Planes high =
        out.source(channel, {Band::kHighpass}, kRectified, {"high", "high_magnitude"});
    out.mean("magnitude_mean", high[1], high[1]);
    out.autocovariance("high_autocovariance", high[0]);
    shared.insert(shared.end(), {pixels, high[0]});
  }
  out.shape(shared[0]);
  out.autocovariance("linear_autocovariance", shared[0]);
  if (s < options.scales) {
    write_octave(out, options, s, channel, shared);
  } else {
    const Planes low = out.source(channel, {Band::kLowpass}, kRectified, {"low", "low_magnitude"});
    out.mean("magnitude_mean", low[1], low[0]);
  }
  return shared;
}

void write_texture_level(Catalog& catalog, const PooledOptions& options, int s, int channels) {
  LevelWriter out(catalog, texture_bands(options, s), options.lags);
  std::vector<Planes> shared;
  for (int channel = 0; channel < channels; ++channel) {
    shared.push_back(write_texture(out, options, s, channel));
    for (std::size_t i = 0; i < shared[0].size(); ++i)
      for (int other = 0; other < channel; ++other)
        out.covariance("across_channels", shared[channel][i], shared[other][i]);
  }
  out.finish();
}

/// The energy model, or with no orientations the luminance model.
void write_energy_level(Catalog& catalog, int orientations, int s, int channels) {
  std::vector<Band> bands;
  if (s == 0) bands.push_back({Band::kPixels});
  for (int k = 0; k < orientations; ++k) bands.push_back({Band::kComplex, k});
  LevelWriter out(catalog, bands, 1);
  for (int channel = 0; channel < channels; ++channel) {
    if (s == 0)
      out.plain_mean("pixel_mean", out.source(channel, {Band::kPixels}, kReal, {"pixel"})[0]);
    for (int k = 0; k < orientations; ++k)
      out.energy("energy", out.source(channel, {Band::kComplex, k}, kEnergy,
                                      {std::format("energy_s{}_k{}", s, k)})[0]);
  }
  out.finish();
}

}  // namespace

Catalog::Catalog(const PooledOptions& options, int channels) {
  if (options.model == VisualModel::kLuminance) write_energy_level(*this, 0, 0, channels);
  for (int s = 0; options.model == VisualModel::kEnergy && s < options.scales; ++s)
    write_energy_level(*this, options.orientations, s, channels);
  for (int s = 0; options.model == VisualModel::kTexture && s <= options.scales; ++s)
    write_texture_level(*this, options, s, channels);
}

double Catalog::Statistic::value(const float* moments) const {
  if (kind != kSkew && kind != kKurtosis) return moments[column];
  constexpr double kFlat = 1e-12;  // A flat window counts as Gaussian.
  const double variance = moments[variance_column];
  if (variance < kFlat) return kind == kSkew ? 0 : 3;
  return moments[column] / std::pow(variance, kind == kSkew ? 1.5 : 2);
}

int Catalog::find(const std::string& name) const {
  const auto found = std::ranges::find(statistics, name, &Statistic::name);
  return found == statistics.end() ? -1 : found->column;
}

std::string Catalog::prefix(int channel) {
  return channel == 0 ? "" : std::format("chroma{}_", channel);
}

}  // namespace peri
