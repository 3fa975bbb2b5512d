#include "io/table_columns.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace kernwerk::classify {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

/// A spreadsheet's last rows may sum up the others. A class of such a name would stand in other rows too.
void refuse_summary_rows(const tools::Table& table) {
  constexpr std::size_t rows_searched = 5;
  for (std::size_t row = table.rows() - std::min(table.rows(), rows_searched); row < table.rows(); ++row) {
    for (std::size_t column = 0; column < table.names().size(); ++column) {
      const std::string_view cell = table.text(row, column);
      if (!is_one_of(tools::folded(cell.substr(0, cell.find(':'))),
                     {"total", "totals", "grandtotal", "subtotal", "sum", "average", "mean", "summe",
                      "gesamt", "somme", "suma", "totale"})) {
        continue;
      }
      std::size_t copies = 0;
      for (std::size_t other = 0; other < table.rows(); ++other) copies += table.text(other, column) == cell;
      if (copies == 1)
        refuse("{}: the row '{}' seems to sum up the others; delete it", table.place(row), cell);
    }
  }
}

/// Whether it holds each number from 0 or from 1 once. In a short table, a band might.
bool counts_rows(const tools::Table& table, std::size_t column) {
  if (table.rows() < 20) return false;
  std::vector<bool> met(table.rows() + 1);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double value = table.try_number(row, column).value_or(-1);
    if (value < 0 || value > static_cast<double>(table.rows()) || value != std::floor(value)) return false;
    if (met[static_cast<std::size_t>(value)]) return false;
    met[static_cast<std::size_t>(value)] = true;
  }
  return !met.front() || !met.back();
}

}  // namespace

bool is_table(const std::string& path) {
  return is_one_of(lowered(std::filesystem::path{path}.extension().string()), {".csv", ".tsv", ".txt"});
}

tools::Table open_table(const std::string& path, const std::string& field) {
  tools::Table table{path, field.empty() ? std::vector<std::string>{} : std::vector{field}};
  refuse_summary_rows(table);
  return table;
}

bool is_missing(std::string_view cell) {
  // Nearly every cell is a number, and reading a table must not wait for comparisons of words.
  if (!cell.empty() && cell[0] >= '0' && cell[0] <= '9') return false;
  return cell.size() <= 4 && is_one_of(lowered(cell), {"", "na", "nan", "n/a", "#n/a", "null"});
}

std::string label_in(const tools::Table& table, std::size_t row, std::size_t column) {
  if (const auto number = table.try_number(row, column)) return fmt::format("{}", *number);
  const std::string_view cell = table.text(row, column);
  return std::string{is_missing(cell) ? "" : tools::without_text_mark(cell)};
}

std::vector<PlaceColumns> place_columns(const tools::Table& table) {
  struct Names {
    const char *x, *y;
    PlaceColumns::Unit unit = PlaceColumns::either;
  };
  std::vector<PlaceColumns> places;
  for (const auto& [east, north, unit] :
       std::initializer_list<Names>{{"x", "y"},
                                    {"easting", "northing", PlaceColumns::projected},
                                    {"lon", "lat", PlaceColumns::degrees},
                                    {"long", "lat", PlaceColumns::degrees},
                                    {"lng", "lat", PlaceColumns::degrees},
                                    {"longitude", "latitude", PlaceColumns::degrees},
                                    {"point_x", "point_y"},
                                    {"xcoord", "ycoord"},
                                    {"coords.x1", "coords.x2"},
                                    {"wkt", "wkt"},
                                    {"wkt_geom", "wkt_geom"},
                                    {"geometry", "geometry"},
                                    {"geom", "geom"},
                                    {"the_geom", "the_geom"}}) {
    const auto x = table.find(east), y = table.find(north);
    if (x && y) places.push_back({*x, *y, unit});
  }
  return places;
}

bool is_identifier(const tools::Table& table, std::size_t column) {
  const std::string &name = table.names()[column], lower = lowered(name), key = tools::folded(name);
  if (is_one_of(key, {"id", "fid", "oid", "gid", "cid", "uid", "objectid", "objectid1", "pointid",
                      "system:index", "unnamed:0"})) {
    return true;
  }
  const bool ends_in_id = lower.ends_with("_id") || lower.ends_with(" id") || lower.ends_with("_fid") ||
                          name.ends_with("Id") ||
                          (name.ends_with("ID") && name.size() > 2 &&
                           std::islower(static_cast<unsigned char>(name[name.size() - 3])));
  return ends_in_id || column == polygon_column(table) || counts_rows(table, column);
}

bool is_remark(const tools::Table& table, std::size_t column) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.text(row, column);
    if (cell.find_first_of("0123456789") == 0 || table.try_number(row, column)) return false;
  }
  return table.rows() > 0;
}

std::optional<std::size_t> polygon_column(const tools::Table& table) {
  for (const char* name : {"polygon", "polygon_id", "poly", "poly_id"}) {
    if (const auto column = table.find(name)) return column;
  }
  return {};
}

}  // namespace kernwerk::classify
