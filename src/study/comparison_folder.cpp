#include "peri/study/comparison_folder.hpp"

#include <map>
#include <regex>

#include "peri/core/files.hpp"
#include "peri/core/markdown.hpp"
#include "peri/core/table_json.hpp"
#include "peri/image/bands.hpp"
#include "peri/image/color.hpp"
#include "peri/image/io.hpp"
#include "peri/plot/chart.hpp"

namespace peri {
namespace {

constexpr Size kStrip = {1920, 512};
constexpr float kBandGain = 4;
constexpr std::size_t kMostPlottedClasses = 12;

Box strip_of(Size size, Point gaze) {
  const Size kept{std::min(size.width, kStrip.width), std::min(size.height, kStrip.height)};
  const auto start = [](double wanted, int room) {
    return static_cast<int>(std::clamp<double>(wanted, 0, room));
  };
  const int left = start(gaze.x + 0.5, size.width - kept.width);
  const int top = start(gaze.y - kept.height / 2.0, size.height - kept.height);
  return {left, top, left + kept.width, top + kept.height};
}

Figure figure_of(const MethodComparison& comparison, int measure) {
  const bool rates = comparison.options().sweep == Sweep::kRate;
  std::vector<std::string> classes = comparison.classes();
  if (classes.size() > kMostPlottedClasses) classes.resize(1);
  Figure figure{.columns = std::min(3, static_cast<int>(classes.size()))};
  for (const std::string& image_class : classes) {
    Chart& chart = figure.charts.emplace_back();
    chart.options = {
        .x_label = rates ? "Samples (%)" : "Radius where the far periphery begins (degrees)",
        .y_label = comparison.measures()[measure],
        .size = {520, 400},
        .title = image_class,
        .log_x = rates};
    for (int c = 0; c < std::ssize(comparison.contenders()); ++c) {
      chart.series.push_back(
          {.label = comparison.contenders()[c].label, .stroke = Stroke::kLineAndDots});
      for (int v = 0; v < std::ssize(comparison.values()); ++v)
        chart.series.back().points.push_back(
            {comparison.values()[v], comparison.mean(image_class, c, v, measure)});
    }
  }
  return figure;
}

/// In a script element "</script>" would end the data, so no "<" may stand as itself.
std::string page_with(const Json& data) {
  std::string page = read_file(shipped_path("data/pages/comparison.html"));
  const std::string_view slot = "DATA";
  return page.replace(page.find(slot), slot.size(),
                      std::regex_replace(to_text(data), std::regex("<"), "\\u003c"));
}

}  // namespace

ComparisonFolder::ComparisonFolder(std::filesystem::path folder, const MethodComparison& comparison)
    : folder_(std::move(folder)), comparison_(comparison) {}

std::filesystem::path ComparisonFolder::pictures(const std::filesystem::path& folder) {
  return folder / "page-pictures";
}

std::vector<std::filesystem::path> ComparisonFolder::files() const {
  std::vector<std::filesystem::path> files;
  for (const char* name :
       {"scores.csv", "summary.csv", "summary.md", "lowest-rates.csv", "record.json", "index.html"})
    files.push_back(folder_ / name);
  for (const std::string& measure : comparison_.measures())
    files.push_back(folder_ / (measure + ".svg"));
  return files;
}

MethodComparison::Viewer ComparisonFolder::viewer(const ClassedPhoto& photo) {
  return [this, photo](int contender, int value, const Image& image) {
    const Box box = strip_of(
        image.size(), comparison_.options().sampling.viewing.gaze.value_or(image.size().center()));
    const Image strip = image.crop(box);
    const std::string stem = contender < 0
                                 ? std::format("{}-original", shown_.size())
                                 : std::format("{}-{}-{}", shown_.size(), contender, value);
    write_image(pictures(folder_) / (stem + "-image.png"), strip);
    int level = 0;
    for (Image& band : laplacian_bands(luma(strip), 2)) {
      for (float& each : band.values()) each = 0.5f + kBandGain * each;
      write_image(pictures(folder_) / std::format("{}-band{}.png", stem, level++), band);
    }
    if (contender + 1 == std::ssize(comparison_.contenders()) &&
        value + 1 == std::ssize(comparison_.values()))
      shown_.push_back({{"name", photo.path.filename().string()},
                        {"left", box.left},
                        {"top", box.top},
                        {"width", strip.width()},
                        {"height", strip.height()}});
  };
}

void ComparisonFolder::write(double level, const Json& provenance) const {
  const Table summary = comparison_.summary(), lowest = comparison_.lowest_rates(level);
  write_atomically(folder_ / "scores.csv", comparison_.scores().to_csv());
  write_atomically(folder_ / "summary.csv", summary.to_csv());
  write_atomically(folder_ / "lowest-rates.csv", lowest.to_csv());
  write_atomically(folder_ / "summary.md",
                   to_markdown(summary) + (lowest.rows.empty() ? "" : "\n" + to_markdown(lowest)));
  for (int m = 0; m < std::ssize(comparison_.measures()); ++m)
    write_figure(folder_ / (comparison_.measures()[m] + ".svg"), figure_of(comparison_, m));
  Json labels = Json::array();
  for (const Contender& contender : comparison_.contenders()) labels.push_back(contender.label);
  write_atomically(folder_ / "index.html", page_with({{"swept", comparison_.swept()},
                                                      {"values", comparison_.values()},
                                                      {"methods", labels},
                                                      {"measures", comparison_.measures()},
                                                      {"photos", shown_},
                                                      {"summary", to_records(summary)},
                                                      {"lowest", to_records(lowest)}}));
  write_atomically(folder_ / "record.json", to_text(provenance) + "\n");
}

std::vector<std::size_t> photos_to_show(const std::vector<ClassedPhoto>& photos, int count) {
  std::map<std::string, int> seen;
  std::multimap<int, std::size_t> by_turn;
  for (std::size_t i = 0; i < photos.size(); ++i) by_turn.emplace(seen[photos[i].image_class]++, i);
  std::vector<std::size_t> chosen;
  for (const auto& [turn, index] : by_turn)
    if (std::ssize(chosen) < count) chosen.push_back(index);
  return chosen;
}

}  // namespace peri
