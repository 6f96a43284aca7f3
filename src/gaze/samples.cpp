#include "gaze/samples.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "gaze/format.hpp"
#include "peri/core/median.hpp"

namespace peri {
namespace {

using RowList = std::vector<std::uint32_t>;
constexpr double kAssumedFps = 30;      ///< Of a table without times, for the length of a glance.
constexpr double kMostDisorderS = 0.1;  ///< Trackers with a camera for each eye interleave rows.
constexpr double kShortestBlinkS = 0.05;
constexpr double kLongestFlickerS = 0.3;
constexpr double kFarthestPosition = 1e6;  ///< EyeLink writes 1e8 for a lost eye.

struct GazeRow {
  double seconds = 0, frame = 0;
  std::optional<Point> point;
};

RowList passing(const RowList& rows, const RowTest& test) {
  RowList passed;
  for (const std::uint32_t row : rows)
    if (test(row)) passed.push_back(row);
  return passed;
}

void check_unmixed(const TableReader& table, const RowList& rows, std::size_t column) {
  constexpr std::size_t kListed = 6;
  std::vector<std::string_view> values;
  for (const std::uint32_t row : rows) {
    const auto same = [&](std::string_view value) {
      return cell_equals(table, row, column, value);
    };
    if (values.size() <= kListed && std::ranges::none_of(values, same) &&
        !table.missing(row, column))
      values.push_back(table.text(row, column));
  }
  if (values.size() < 2) return;
  std::string list;
  for (std::size_t i = 0; i < values.size(); ++i)
    list += std::format("{}{}", i > 0 ? ", " : "", i < kListed ? values[i] : "...");
  throw Error(std::format(
      R"({0} holds more than one "{1}" ({2}); pick one, as with --gaze-where "{1}={3}")",
      table.path().string(), table.columns()[column], list, values[0]));
}

/// A long double holds all 19 digits of a count of nanoseconds.
long double clock_at(const TableReader& table, std::size_t row, std::size_t column) {
  const std::string_view cell = table.text(row, column);
  std::int64_t ticks = 0;
  const auto [end, failure] = std::from_chars(cell.data(), cell.data() + cell.size(), ticks);
  if (failure == std::errc() && end == cell.data() + cell.size()) return ticks;
  return table.number(row, column, -1e20, 1e20);
}

/// The clock at the video's start, before the offset.
long double clock_start(const GazeTable& file, std::size_t time, const RowList& chosen,
                        std::size_t first_sample, const GazeOptions& options) {
  const auto& [table, layout] = file;
  if (options.start && fold_name(*options.start) == "first")
    return clock_at(table, first_sample, time);
  const auto marks = options.start ? parse_filters("gaze_start", {*options.start}) : layout.start;
  const RowList starts = marks.empty() ? RowList() : passing(chosen, {table, marks});
  if (starts.empty() && options.start)
    throw Error(
        std::format("no row of {} passes --gaze-start {}", table.path().string(), *options.start));
  if (starts.empty()) return layout.video_clock ? 0 : clock_at(table, first_sample, time);
  if (starts.size() > 1 && !options.start)
    throw table.error(starts[1], table.column(marks[0].column()),
                      "a second video starts here; pick one with --gaze-where or --gaze-start");
  return clock_at(table, starts[0], time);
}

std::optional<Point> position_at(const GazeTable& file, std::size_t row) {
  const auto coordinate = [&](std::size_t column) {
    if (const auto value = file.table.try_number(row, column)) return *value;
    return file.table.missing(row, column) ? HUGE_VAL : file.table.number(row, column);
  };
  Point sum;
  int eyes = 0;
  for (const GazeLayout::Eye& eye : file.layout.eyes) {
    if (!eye.valid(row)) continue;
    const Point point{coordinate(eye.x), coordinate(eye.y)};
    if (std::max(std::abs(point.x), std::abs(point.y)) >= kFarthestPosition) continue;
    sum = {sum.x + point.x, sum.y + point.y};
    ++eyes;
  }
  return eyes > 0 ? std::optional(Point{sum.x / eyes, sum.y / eyes}) : std::nullopt;
}

/// In order of time. `chosen` holds the events too, and `samples` does not.
std::vector<GazeRow> read_rows(const GazeTable& file, const RowList& chosen, const RowList& samples,
                               const GazeOptions& options) {
  const auto& [table, layout] = file;
  const long double start =
      layout.time ? clock_start(file, *layout.time, chosen, samples[0], options) : 0;
  const double unit = seconds_in(layout.time_unit);
  std::vector<GazeRow> rows;
  rows.reserve(samples.size());
  double latest = -HUGE_VAL;
  for (const std::uint32_t index : samples) {
    GazeRow row{.point = position_at(file, index)};
    if (layout.frame) {
      row.frame = table.number(index, *layout.frame, 0, 1e9);
      if (row.frame != std::floor(row.frame))
        throw table.error(index, *layout.frame, "must be a whole number");
      row.frame -= static_cast<double>(options.first_frame.value_or(0));
    }
    row.seconds = layout.time
                      ? static_cast<double>(clock_at(table, index, *layout.time) - start) * unit -
                            options.offset.value_or(0)
                      : row.frame / kAssumedFps;
    constexpr auto kBackwards =
        "runs backwards; sort the rows, or pick one recording with --gaze-where";
    if (layout.time && row.seconds < latest - kMostDisorderS)
      throw table.error(index, *layout.time, kBackwards);
    if (layout.frame && !rows.empty() && row.frame < rows.back().frame &&
        (!layout.time || row.seconds > rows.back().seconds))
      throw table.error(index, *layout.frame, kBackwards);
    latest = std::max(latest, row.seconds);
    rows.push_back(row);
  }
  const auto order = [](const GazeRow& row) { return std::pair(row.frame, row.seconds); };
  if (!std::ranges::is_sorted(rows, {}, order)) std::ranges::stable_sort(rows, {}, order);
  return rows;
}

/// The rows of one frame share it out, and its time too if the file has none.
void spread_frames(std::vector<GazeRow>& rows, bool timed) {
  for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    while (end < rows.size() && rows[end].frame == rows[begin].frame) ++end;
    for (std::size_t i = begin; i < end; ++i) {
      rows[i].frame += static_cast<double>(i - begin) / static_cast<double>(end - begin);
      if (!timed) rows[i].seconds = rows[i].frame / kAssumedFps;
    }
  }
}

/// A moving lid drags the measured gaze along, so the samples beside a blink are lost too.
void widen_blinks(std::vector<GazeRow>& rows, double margin_s) {
  for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = std::max(end, begin + 1)) {
    for (end = begin; end < rows.size() && !rows[end].point;) ++end;
    if (end == begin) continue;
    const double from = rows[begin].seconds, to = rows[end - 1].seconds;
    if (to - from < kShortestBlinkS) continue;
    for (std::size_t i = begin; i > 0 && rows[i - 1].seconds > from - margin_s; --i)
      rows[i - 1].point.reset();
    // A flicker of the signal within the margin belongs to the same blink, for a while.
    for (double lost = to; end < rows.size() && rows[end].seconds < lost + margin_s; ++end) {
      if (!rows[end].point && rows[end].seconds < to + kLongestFlickerS) lost = rows[end].seconds;
      rows[end].point.reset();
    }
  }
}

/// At most five rows a second, or a handful that skip frames.
bool is_sparse(const std::vector<GazeRow>& rows, double step_s) {
  const double span_s = rows.back().seconds - rows.front().seconds;
  return step_s > 1 / 5.5 ||
         (rows.size() < 10 && span_s >= 0.045 * static_cast<double>(rows.size() - 1));
}

/// A wrong unit would otherwise give a gaze that stands still, or stays in a corner.
void check_units(const GazeSamples& samples, const GazeTable& file, const GazeOptions& options) {
  const std::string path = file.table.path().string();
  const double rate = static_cast<double>(samples.count - 1) / samples.duration_s.value_or(NAN);
  const bool crawls = samples.step_s >= 1 && samples.duration_s >= 99;
  if (!options.time_unit && samples.count >= 10 && (rate > 1e4 || crawls))
    throw Error(
        std::format("{}: with times in {}, its samples come at {:.3g} Hz; give --gaze-time-unit",
                    path, file.layout.time_unit, rate));
  std::size_t small = 0;
  bool whole = true;
  for (const GazeSample& sample : samples.valid) {
    small += std::max(std::abs(sample.point.x), std::abs(sample.point.y)) <= 1.5 ? 1 : 0;
    whole &= sample.point.x == std::floor(sample.point.x);
  }
  if (!options.units && !samples.fraction && !whole && small > samples.valid.size() * 9 / 10)
    throw Error(path + ": its positions look like fractions, not pixels; give --gaze-units");
}

void refuse_idle_options(const GazeLayout& layout, const GazeOptions& options) {
  const auto refuse = [](bool idle, const char* field, const char* reason) {
    if (idle) throw OptionError(field, std::format("has no effect, since {}", reason));
  };
  const char* untimed = "the file has frames and no times; see --gaze-first-frame";
  refuse(!layout.time && options.offset, "gaze_offset", untimed);
  refuse(!layout.time && options.start, "gaze_start", untimed);
  refuse(!layout.time && options.time_unit, "gaze_time_unit", "the file has no times");
  refuse(!layout.frame && options.first_frame, "gaze_first_frame",
         "samples are matched by time; see --gaze-offset");
  const char* placed = "the file's positions are on the video already";
  refuse(layout.on_video && !options.screen.empty(), "gaze_screen", placed);
  refuse(layout.on_video && !options.rect.empty(), "gaze_rect", placed);
}

/// The user's, or else the last that the table gives up to `row`.
std::vector<double> find_screen(const GazeTable& file, std::size_t row,
                                const GazeOptions& options) {
  const auto& [table, layout] = file;
  std::vector<double> screen = options.screen;
  if (screen.empty() && layout.screen.size() >= 2 && !layout.on_video) {
    while (row > 0 && table.missing(row, layout.screen[0])) --row;
    if (table.missing(row, layout.screen[0])) return {};
    for (const std::size_t column : layout.screen)
      screen.push_back(
          table.number(row, column, screen.size() < 2 ? 1 : -kFarthestPosition, kFarthestPosition));
  }
  if (!screen.empty()) screen.resize(4);
  return screen;
}

}  // namespace

GazeSamples read_gaze_samples(const std::filesystem::path& path, const GazeOptions& options) {
  const GazeTable file(path, options);
  const auto& [table, layout] = file;
  refuse_idle_options(layout, options);

  RowList chosen;
  const RowTest where(table, parse_filters("gaze_where", options.where));
  for (std::uint32_t row = 0; row < table.rows(); ++row)
    if (where(row)) chosen.push_back(row);
  if (chosen.empty()) throw Error(std::format("no row of {} passes --gaze-where", path.string()));
  RowList kept = chosen;
  for (const RowFilter& filter : layout.keep)
    if (RowList rows = passing(kept, {table, {filter}}); !rows.empty()) kept = std::move(rows);
  for (const std::size_t column : layout.separate) check_unmixed(table, kept, column);

  std::vector<GazeRow> rows = read_rows(file, chosen, kept, options);
  GazeSamples samples{
      .format = layout.format,
      .title = layout.title,
      .count = std::ssize(rows),
      .lost = std::ranges::count_if(rows, [](const GazeRow& row) { return !row.point; }),
      .by_frame = layout.frame.has_value(),
      .first = layout.frame ? rows.front().frame : rows.front().seconds,
      .last = layout.frame ? rows.back().frame : rows.back().seconds,
      .fraction = is_fraction(layout.units),
      .origin = origin_of(layout.origin),
      .screen = find_screen(file, kept[0], options),
      .rect = options.rect};
  if (samples.screen.empty() && !samples.rect.empty() && (samples.fraction || samples.origin.y > 0))
    throw OptionError("gaze_rect",
                      "needs --gaze-screen too, unless positions are pixels from the top left");
  samples.columns = {table.columns()[layout.frame ? *layout.frame : layout.time.value_or(0)]};
  for (const GazeLayout::Eye& eye : layout.eyes)
    samples.columns.insert(samples.columns.end(), {table.columns()[eye.x], table.columns()[eye.y]});
  if (layout.time) samples.duration_s = rows.back().seconds - rows.front().seconds;
  if (layout.frame) spread_frames(rows, layout.time.has_value());
  if (layout.blink_margin_s > 0) widen_blinks(rows, layout.blink_margin_s);

  std::vector<double> steps;
  for (std::size_t i = 1; i < rows.size(); ++i)
    if (rows[i].seconds > rows[i - 1].seconds)
      steps.push_back(rows[i].seconds - rows[i - 1].seconds);
  samples.step_s = median_of(std::move(steps));
  samples.sparse = layout.video_clock && is_sparse(rows, samples.step_s);
  samples.valid.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    if (const GazeRow& row = rows[i]; row.point)
      samples.valid.push_back(
          {layout.frame ? row.frame : row.seconds,
           i + 1 < rows.size() ? rows[i + 1].seconds - row.seconds : samples.step_s, *row.point});
  if (samples.valid.empty())
    throw Error(
        std::format("{}: all of its {} samples are lost or invalid", path.string(), samples.count));
  check_units(samples, file, options);
  return samples;
}

}  // namespace peri
