#include "peri/study/motion.hpp"

#include <ATen/TensorOperators.h>

#include <set>

#include "features/color_space.hpp"
#include "features/mismatch.hpp"
#include "features/pooled_models.hpp"
#include "peri/core/median.hpp"
#include "peri/core/table_reader.hpp"
#include "peri/image/color.hpp"
#include "peri/image/io.hpp"
#include "peri/plot/heat_map.hpp"
#include "tensor/convert.hpp"
#include "tensor/device.hpp"

namespace peri {
namespace {

/// The windows and their changes in one frame.
struct Changes {
  const PooledModel& model;
  const float* values;

  /// Each window's weight inside a box of the image.
  std::vector<double> overlaps(const Box& box) const {
    const Box& image = model.layout().image;
    const Box placed{box.left + image.left, box.top + image.top, box.right + image.left,
                     box.bottom + image.top};
    std::vector<double> sums;
    for (const Window& window : model.windows()) {
      double& sum = sums.emplace_back();
      const Box shared = window.box.within(placed);
      for (int y = shared.top; y < shared.bottom; ++y)
        for (int x = shared.left; x < shared.right; ++x) sum += window.at(x, y);
    }
    return sums;
  }

  /// For each ring, the median change of its windows that hold none of the objects.
  std::map<int, double> backgrounds(const std::vector<ObjectBox>& objects) const {
    std::vector<bool> taken(model.windows().size());
    for (const ObjectBox& object : objects)
      for (std::size_t i = 0; const double overlap : overlaps(object.box))
        taken[i] = taken[i] || overlap > 0, ++i;
    std::map<int, std::vector<double>> rings;
    for (std::size_t i = 0; i < taken.size(); ++i)
      if (!taken[i]) rings[model.windows()[i].ring].push_back(values[i]);
    std::map<int, double> medians;
    for (const auto& [ring, changes] : rings) medians[ring] = median_of(changes);
    return medians;
  }
};

class WeightedMean {
 public:
  void add(double value, double weight = 1) { sum_ += weight * value, weight_ += weight; }
  explicit operator bool() const { return weight_ > 0; }
  double value() const { return sum_ / weight_; }
  Table::Cell cell() const { return *this ? Table::Cell(value()) : Table::Cell(); }

 private:
  double sum_ = 0, weight_ = 0;
};

/// Change, background, and the first over the second.
void add_contrast(std::vector<Table::Cell>& row, const WeightedMean& change,
                  const WeightedMean& background) {
  const bool known = change && background && background.value() > 0;
  row.insert(row.end(), {change.cell(), background.cell(),
                         known ? Table::Cell(change.value() / background.value()) : Table::Cell()});
}

std::vector<ObjectBox> boxes_in(const ObjectBoxes& boxes, std::int64_t frame) {
  return boxes.contains(frame) ? boxes.at(frame) : std::vector<ObjectBox>();
}

void add_objects(Table& table, const Changes& changes, const ObjectBoxes& boxes, const Frame& frame,
                 const VisualField& field) {
  const std::vector<ObjectBox> objects = boxes_in(boxes, frame.index);
  std::vector<ObjectBox> lately = boxes_in(boxes, frame.index - 1);
  lately.insert(lately.end(), objects.begin(), objects.end());
  const std::map<int, double> backgrounds = changes.backgrounds(lately);
  for (const auto& [id, kind, box] : objects) {
    const Box seen = box.within(Box::of(field.size()));
    if (seen.empty()) continue;
    WeightedMean change, background;
    for (std::size_t i = 0; const double overlap : changes.overlaps(seen)) {
      change.add(changes.values[i], overlap);
      const auto ring = backgrounds.find(changes.model.windows()[i++].ring);
      if (ring != backgrounds.end()) background.add(ring->second, overlap);
    }
    const Point center{(seen.left + seen.right - 1) / 2.0, (seen.top + seen.bottom - 1) / 2.0};
    table.rows.push_back({1.0 * frame.index, frame.seconds, id == "-1" ? Table::Cell() : id, kind,
                          center.x, center.y, field.eccentricity_deg(center)});
    add_contrast(table.rows.back(), change, background);
  }
}

}  // namespace

void MotionOptions::validate() const {
  statistics.validate();
  viewing.validate();
  check_range("top", top, 0.001, 10);
}

MotionAnalysis::MotionAnalysis(MotionOptions options, const Device& device)
    : options_(std::move(options)),
      models_(std::make_unique<PooledModels>(options_.statistics,
                                             Backend{tensor_options(device).device()})) {
  options_.validate();
}

MotionAnalysis::~MotionAnalysis() = default;

Output MotionAnalysis::next(const Image& image, Frame& frame, std::optional<Point> gaze) {
  const bool first = frame.state.empty();
  Image now = image, before = first ? image : decode_image(frame.state);
  frame.state = encode_image(image, ".png");
  const bool gray = options_.gray || (is_gray(now) && is_gray(before));
  for (Image* each : {&now, &before}) *each = gray ? luma(*each) : to_rgb(std::move(*each));

  PooledModel& model = models_->get(now.size(), now.channels(), gaze);
  const ColorSpace space(before, model.backend().device);
  const Mismatch mismatch(model, model.measure(space.channels_of(before)));
  const at::Tensor moments = model.measure(space.channels_of(now));
  const at::Tensor errors = mismatch.window_errors(moments).cpu();
  const Changes changes{model, errors.data_ptr<float>()};
  Viewing viewing = options_.viewing;
  viewing.gaze = model.options().windows.gaze;
  const VisualField field(now.size(), viewing);

  Table windows{{"frame", "time", "ring", "angle", "x", "y", "area", "eccentricity", "change"}};
  Table objects{
      {"frame", "time", "id", "class", "x", "y", "eccentricity", "change", "background", "ratio"}};
  HeatMapOptions legend{
      .label = std::format("Frame {}: change of pooled statistics (model)", frame.index),
      .high = options_.top,
      .longer_side = std::clamp(std::max(now.width(), now.height()), 720, 1920)};
  for (const ObjectBox& object : boxes_in(options_.boxes, frame.index))
    legend.outlines.push_back(object.box);
  Output output{heat_map(
      image, to_image(model.per_pixel(errors / options_.top).unsqueeze(0).unsqueeze(0), 16),
      legend)};
  if (!first) {
    for (const float* change = changes.values; const Window& window : model.windows()) {
      Point center = window.centroid();
      center.x -= model.layout().image.left, center.y -= model.layout().image.top;
      windows.rows.push_back({1.0 * frame.index, frame.seconds, 1.0 * window.ring,
                              1.0 * window.angle, center.x, center.y, window.mass(),
                              field.eccentricity_deg(center), *change++});
    }
    add_objects(objects, changes, options_.boxes, frame, field);
    output.results = {{"change", mismatch.error(moments).total}, {"objects", objects.rows.size()}};
  }
  output.extras = {{kWindows, windows.to_csv()}, {kObjects, objects.to_csv()}};
  return output;
}

Table summarize_objects(const std::filesystem::path& objects) {
  Table summary{{"class", "objects", "boxes", "eccentricity", "change", "background", "ratio"}};
  if (std::ranges::count(read_table_text(objects), '\n') < 2) return summary;
  struct Sums {
    std::set<std::string_view> ids;
    double boxes = 0;
    WeightedMean eccentricity, change, background;
  };
  const TableReader table(objects, {"class"});
  const std::size_t kind = table.column("class"), id = table.column("id");
  const std::size_t degrees = table.column("eccentricity"), change = table.column("change");
  const std::size_t background = table.column("background");
  std::map<std::string, Sums> classes;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (table.missing(row, background)) continue;
    Sums& sums = classes[std::string(table.text(row, kind))];
    if (!table.text(row, id).empty()) sums.ids.insert(table.text(row, id));
    ++sums.boxes;
    sums.eccentricity.add(table.number(row, degrees));
    sums.change.add(table.number(row, change));
    sums.background.add(table.number(row, background));
  }
  for (const auto& [name, sums] : classes) {
    summary.rows.push_back({name, sums.ids.empty() ? Table::Cell() : 1.0 * std::ssize(sums.ids),
                            sums.boxes, sums.eccentricity.cell()});
    add_contrast(summary.rows.back(), sums.change, sums.background);
  }
  std::ranges::stable_sort(summary.rows, std::greater(),
                           [](const auto& row) { return std::tie(row[6], row[4]); });
  return summary;
}

}  // namespace peri
