#pragma once

// What the columns and cells of a table of points or samples mean.

#include "io/labels.hpp"

namespace kernwerk::classify {

/// `field` is a column that the header has, or empty. Refuses a table that ends in a row such as "Total".
tools::Table open_table(const std::string& path, const std::string& field);

/// Empty, or "NA" and the like.
bool is_missing(std::string_view cell);

/// A number is spelt with a point, whatever the table has.
std::string label_in(const tools::Table& table, std::size_t row, std::size_t column);

/// Two columns of coordinates, or one of shapes as well-known text.
struct PlaceColumns {
  enum Unit { projected, degrees, either };

  bool is_wkt() const { return x == y; }

  std::size_t x = 0, y = 0;
  Unit unit = either;
};

/// All that the table has, the preferred first.
std::vector<PlaceColumns> place_columns(const tools::Table& table);

/// Whether it is named as an id, or counts the rows in any order.
bool is_identifier(const tools::Table& table, std::size_t column);

/// Whether no cell of it even starts like a number.
bool is_remark(const tools::Table& table, std::size_t column);

/// The column whose name says that it tells polygons apart.
std::optional<std::size_t> polygon_column(const tools::Table& table);

}  // namespace kernwerk::classify
