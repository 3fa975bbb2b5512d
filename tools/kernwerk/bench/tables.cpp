#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/core.h>

#include "bench/results.hpp"

namespace kernwerk::command {
namespace {

using Row = std::vector<std::string>;

/// At least three digits, and no exponent.
std::string figure(std::optional<double> value, bool estimated = false) {
  if (!value || *value <= 0) return "";
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(*value))), 0, 9);
  return fmt::format("{}{:.{}f}", estimated ? "~" : "", *value, decimals);
}

/// The first row is the header. A column with nothing below it is left out; those in `words` are flush left.
std::string aligned(const std::vector<Row>& rows, const std::vector<std::size_t>& words) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    std::size_t width = 0;
    for (std::size_t row = 1; row < rows.size(); ++row) width = std::max(width, rows[row][column].size());
    if (width == 0) continue;
    width = std::max(width, rows[0][column].size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      lines[row] += std::ranges::count(words, column) ? fmt::format("  {:<{}}", rows[row][column], width)
                                                      : fmt::format("  {:>{}}", rows[row][column], width);
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  return text;
}

constexpr std::string_view estimate_note = "~ marks an estimate from --watts, not a measurement.\n";

}  // namespace

std::string table_of(const DeviceResults& device) {
  std::vector<Row> rows{{"", "Rate", "", "Share", "of ceiling", "Watts", "GFLOPS/W", "GFLOPS/$"}};
  for (const Result& r : device.results) {
    rows.push_back({r.is_ceiling ? "Ceiling: " + r.name : r.name, figure(r.rate), r.unit,
                    r.bound.empty() ? "" : fmt::format("{:.0f}%", 100 * r.share), r.bound,
                    figure(r.watts, device.watts_are_estimated),
                    figure(per(r.gflops, r.watts), device.watts_are_estimated),
                    figure(per(r.gflops, device.price))});
  }
  return fmt::format("{} ({})\n{}  Power: {}\n{}", device.name, device.id, aligned(rows, {0, 2, 4}),
                     device.sensor, device.watts_are_estimated ? fmt::format("  {}", estimate_note) : "");
}

std::string comparison_of(const std::vector<DeviceResults>& devices) {
  std::string text;
  std::vector<const Result*> kinds;
  Row header{"", ""};
  for (const DeviceResults& device : devices) {
    header.push_back(fmt::format("[{}]", header.size() - 1));
    text += fmt::format("{} {} ({} on {})\n", header.back(), device.name, device.id, device.machine);
    for (const Result& result : device.results) {
      if (std::ranges::none_of(kinds, [&](const Result* kind) { return kind->name == result.name; }))
        kinds.push_back(&result);
    }
  }
  header.emplace_back("Best");

  using Value = std::function<std::optional<double>(const DeviceResults&, const Result&)>;
  const auto add_table = [&](const std::string& title, const Value& value_of, bool of_watts = false) {
    std::vector<Row> rows{header};
    rows[0][0] = title;
    for (const Result* kind : kinds) {
      Row row{kind->name, title == "Rate" ? kind->unit : ""};
      std::vector<double> values;
      for (const DeviceResults& device : devices) {
        const Result* result = device.find(kind->name);
        values.push_back(result ? value_of(device, *result).value_or(0) : 0);
        row.push_back(figure(values.back(), of_watts && device.watts_are_estimated));
      }
      const auto best = std::ranges::max_element(values);
      row.push_back(fmt::format("[{}]", best - values.begin() + 1));
      if (*best > 0) rows.push_back(row);
    }
    if (rows.size() > 1) text += "\n" + aligned(rows, {0, 1});
  };
  add_table("Rate", [](const DeviceResults&, const Result& r) { return r.rate; });
  add_table(
      "GFLOPS/W", [](const DeviceResults&, const Result& r) { return per(r.gflops, r.watts); }, true);
  add_table("GFLOPS/$",
            [](const DeviceResults& device, const Result& r) { return per(r.gflops, device.price); });
  if (std::ranges::any_of(devices, &DeviceResults::watts_are_estimated)) text += estimate_note;
  return text;
}

}  // namespace kernwerk::command
