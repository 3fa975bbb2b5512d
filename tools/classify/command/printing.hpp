#pragma once

// The parts that reports are made of.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace kernwerk::classify {

using Json = nlohmann::json;
using Row = std::vector<std::string>;

inline constexpr int report_version = 1;

/// The first two columns are a class's code and name; the others are numbers, set flush right.
inline std::string aligned(std::vector<Row> rows) {
  std::vector<std::size_t> widths;
  for (Row& row : rows) {
    std::ranges::replace_if(
        row[1], [](char c) { return c >= 0 && c < ' '; }, ' ');
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("{:>{}}  {:<{}}", row[0], widths[0], row[1], widths[1]);
    for (std::size_t column = 2; column < row.size(); ++column)
      text += fmt::format("  {:>{}}", row[column], widths[column]);
    text += '\n';
  }
  return text;
}

inline std::string percent(double share) {
  return std::isnan(share) ? "-" : fmt::format("{:.2f}%", 100 * share);
}

inline std::string dumped(Json json) {
  json["version"] = report_version;
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace kernwerk::classify
