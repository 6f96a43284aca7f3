#include "peri/metric/report.hpp"

#include "peri/plot/heat_map.hpp"

namespace peri {

Json summarize(const Score& score, const Meter& meter) {
  Json json = {{"metric", name_of(score.metric)}, {"distance", score.distance.value}};
  if (const auto& vgg = meter.vgg(); vgg && needs_vgg(score.metric)) {
    json["backbone"] = vgg->backbone().name;
    const std::vector<std::string> names = vgg->backbone().layers();
    for (std::size_t i = 0; i < score.distance.layers.size(); ++i)
      json["layers"][names[i]] = score.distance.layers[i];
  }
  if (score.detection)
    json.update({{"probability", score.detection->probability},
                 {"worst_probability", score.detection->worst_probability},
                 {"patches", score.detection->patches.size()}});
  return json;
}

double distance_in(const Json& summary) {
  const Json& distance = summary.at("distance");
  return distance.is_null() ? std::numeric_limits<double>::infinity() : distance.get<double>();
}

std::vector<std::string> distance_columns(const Meter& meter) {
  std::vector<std::string> columns;
  for (const Metric metric : meter.metrics()) {
    if (const auto& vgg = meter.vgg(); vgg && metric == Metric::kVgg) {
      const Backbone& backbone = vgg->backbone();
      for (const std::string& layer : backbone.layers())
        columns.push_back(backbone.name + ":" + layer);
    } else {
      columns.push_back(name_of(metric));
    }
  }
  return columns;
}

std::vector<Table::Cell> distance_cells(const std::vector<Score>& scores) {
  std::vector<Table::Cell> cells;
  for (const auto& [metric, distance, detection] : scores) {
    if (metric != Metric::kVgg) cells.emplace_back(distance.value);
    cells.insert(cells.end(), distance.layers.begin(), distance.layers.end());
  }
  return cells;
}

void add_patch_rows(Table& table, const std::string& reference, const std::string& test,
                    const std::vector<Score>& scores) {
  table.columns = {"reference", "test",         "metric", "left",     "top",        "width",
                   "height",    "eccentricity", "weight", "distance", "probability"};
  for (const Score& score : scores) {
    if (!score.detection) continue;
    for (const auto& [box, eccentricity_deg, weight, distance, probability] :
         score.detection->patches)
      table.rows.push_back({reference, test, name_of(score.metric), 1.0 * box.left, 1.0 * box.top,
                            1.0 * box.size().width, 1.0 * box.size().height, eccentricity_deg,
                            weight, distance, probability});
  }
}

Image detection_map(const Image& reference, const Detection& detection,
                    const Calibration& calibration) {
  std::vector<HeatCell> cells;
  cells.reserve(detection.patches.size());
  for (const PatchScore& patch : detection.patches)
    cells.push_back({patch.box, patch.probability, /*marked=*/patch.weight == 0});
  return heat_map(reference, cells,
                  {.label = std::format(
                       "Predicted detection ({}): mean {:.2f}, worst {:.2f}. Dots mark the fovea.",
                       calibration.metric, detection.probability, detection.worst_probability),
                   .low = calibration.chance});
}

}  // namespace peri
