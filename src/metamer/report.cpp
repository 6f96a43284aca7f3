#include "peri/metamer/report.hpp"

#include <array>
#include <cmath>
#include <format>

#include "metamer/parts.hpp"
#include "peri/plot/chart.hpp"
#include "peri/plot/sheet.hpp"

namespace peri {

Json summarize(const MongrelResult& result) {
  constexpr std::array kStops = {"tolerance", "iterations", "stalled"};
  const auto rounded = [](double error) { return std::round(error * 1e6) / 1e6; };
  Json families = Json::object();
  for (const auto& [name, error] : result.error.families) families[name] = rounded(error);
  return {{"error", rounded(result.error.total)},
          {"families", families},
          {"converged", result.stop == Stop::kTolerance},
          {"stopped_by", kStops[static_cast<int>(result.stop)]},
          {"iterations", result.iterations()}};
}

const char* name_of(Continuity continuity) {
  return std::array{"fresh", "saccade", "steady"}[static_cast<int>(continuity)];
}

Image loss_chart(const MongrelResult& result) {
  Series curve{"loss"};
  for (double step = 0; const double loss : result.losses) curve.points.push_back({step++, loss});
  return line_chart({curve}, {.x_label = "iteration", .y_label = "loss", .log_y = true});
}

Image snapshot_sheet(const Image& original, const MongrelResult& result) {
  std::vector<Panel> panels;
  for (const auto& [iteration, image] : result.snapshots)
    if (iteration < result.iterations())
      panels.push_back({iteration == 0 ? "start" : std::format("iteration {}", iteration), image});
  panels.push_back({std::format("iteration {}", result.iterations()), result.image});
  panels.push_back({"original", original});
  return make_sheet(panels, {.panel_width = std::clamp(original.width(), 160, 1024)});
}

Table statistics_table(const Image& original, const Image& mongrel, const MongrelOptions& options,
                       const Device& device) {
  constexpr std::array kChannels = {" red", " green", " blue"};
  const Parts parts(original, options.color);
  const std::vector<Image> targets = parts.split(original), found = parts.split(mongrel);
  Table all;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const std::string channel = targets.size() == 1 ? "" : kChannels[i];
    Table table =
        pooled_statistics({{"original" + channel, targets[i]}, {"mongrel" + channel, found[i]}},
                          options.statistics, device);
    all.columns = table.columns;
    std::ranges::move(table.rows, std::back_inserter(all.rows));
  }
  return all;
}

}  // namespace peri
