#pragma once
#include "peri/core/json.hpp"
#include "peri/core/table.hpp"
#include "peri/metric/detection.hpp"

namespace peri {

/// "metric", "distance", and where they apply "backbone", "layers", "probability",
/// "worst_probability" and "patches".
Json summarize(const Score& score, const Meter& meter);
/// The distance in such a summary. JSON writes an infinite PSNR as null.
double distance_in(const Json& summary);

/// The columns of a table of distances: a metric's name, or "vgg16:conv1_1" and so on.
std::vector<std::string> distance_columns(const Meter& meter);
std::vector<Table::Cell> distance_cells(const std::vector<Score>& scores);

/// Adds a row for each patch of each calibrated score, and the columns if there are none yet.
void add_patch_rows(Table& table, const std::string& reference, const std::string& test,
                    const std::vector<Score>& scores);

/// Each patch's probability in colour over the image, with a legend.
[[nodiscard]] Image detection_map(const Image& reference, const Detection& detection,
                                  const Calibration& calibration);

}  // namespace peri
