#include "peri/study/boxes.hpp"

#include <array>
#include <cmath>

#include "peri/core/table_reader.hpp"
#include "peri/core/text.hpp"

namespace peri {
namespace {

/// MOT16's numbers, from 1.
constexpr std::array kMotClasses = {
    "pedestrian", "person on vehicle",      "car",           "bicycle",
    "motorbike",  "non-motorized vehicle",  "static person", "distractor",
    "occluder",   "occluder on the ground", "full occluder", "reflection",
    "crowd"};

std::string kind_of(const TableReader& table, std::size_t row, std::optional<std::size_t> column) {
  if (!column || table.missing(row, *column)) return "unknown";
  const auto number = table.try_number(row, *column);
  if (!number) return lower_case(table.text(row, *column));
  if (*number == -1) return "unknown";
  const bool listed =
      *number >= 1 && *number <= kMotClasses.size() && *number == std::floor(*number);
  return listed ? kMotClasses[static_cast<int>(*number) - 1] : std::format("class {}", *number);
}

}  // namespace

ObjectBoxes read_boxes(const std::filesystem::path& path) {
  const TableReader table = TableReader::with_optional_header(
      path,
      {"frame", "id", "left", "top", "width", "height", "confidence", "class", "visibility", "z"});
  const auto column = [&](const std::string& name) {
    const auto prefixed = table.find("bb_" + name);
    return prefixed ? *prefixed : table.column(name);
  };
  const std::size_t frame = column("frame"), id = column("id");
  const std::array sides = {column("left"), column("top"), column("width"), column("height")};
  const auto kind = table.find("class"), z = table.find("z");

  ObjectBoxes boxes;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double number = table.number(row, frame, 0, 1e9);
    if (number < 1 || number != std::floor(number))
      throw table.error(row, frame, "must be a whole number from 1, as MOTChallenge counts");
    const double left = table.number(row, sides[0], -1e6, 1e6) - 1;
    const double top = table.number(row, sides[1], -1e6, 1e6) - 1;
    const double width = table.number(row, sides[2], 0, 1e6);
    const double height = table.number(row, sides[3], 0, 1e6);
    const auto down = [](double place) { return static_cast<int>(std::floor(place)); };
    const auto up = [](double place) { return static_cast<int>(std::ceil(place)); };
    // A row of ten ends in a place in the world, and has no class.
    const bool placed = z && !table.missing(row, *z);
    const auto serial = table.try_number(row, id);
    boxes[std::llround(number) - 1].push_back(
        {serial ? std::format("{}", *serial) : std::string(table.text(row, id)),
         kind_of(table, row, placed ? std::nullopt : kind),
         {down(left), down(top), up(left + width), up(top + height)}});
  }
  return boxes;
}

}  // namespace peri
