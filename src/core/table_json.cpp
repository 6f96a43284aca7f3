#include "peri/core/table_json.hpp"

namespace peri {

Json to_records(const Table& table) {
  Json records = Json::array();
  for (const auto& row : table.rows) {
    Json& record = records.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      Json& cell = record[table.columns[i]];
      if (const auto* number = std::get_if<double>(&row[i])) cell = *number;
      if (const auto* text = std::get_if<std::string>(&row[i])) cell = *text;
    }
  }
  return records;
}

}  // namespace peri
