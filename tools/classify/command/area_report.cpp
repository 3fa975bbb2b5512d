#include "command/area_report.hpp"

#include "command/printing.hpp"
#include "command/report.hpp"

namespace kernwerk::classify {
namespace {

std::string in_hectares(double area) { return std::isnan(area) ? "-" : fmt::format("{:.2f}", area); }

std::string with_margin(const Estimate& estimate, std::string (*spell)(double)) {
  return std::isnan(estimate.value) ? "-"
                                    : fmt::format("{} +- {}", spell(estimate.value), spell(estimate.margin));
}

}  // namespace

std::string strata_text(const std::vector<Stratum>& strata) {
  std::vector<Row> rows{{"code", "class", "pixels", "hectares", "points"}};
  for (const auto& [item, pixels, hectares, points] : strata) {
    rows.push_back({std::to_string(item.code), item.name, std::to_string(pixels), in_hectares(hectares),
                    std::to_string(points)});
  }
  return aligned(rows);
}

std::string strata_json(const std::vector<Stratum>& strata) {
  Json classes;
  for (const auto& [item, pixels, hectares, points] : strata) {
    classes.push_back({{"code", item.code},
                       {"name", item.name},
                       {"pixels", pixels},
                       {"hectares", hectares},
                       {"points", points}});
  }
  return dumped({{"classes", classes}});
}

std::string areas_text(const AreaEstimates& estimates) {
  const std::vector<Class>& classes = estimates.counts.classes;
  const bool any_unclassified = std::ranges::any_of(
      estimates.proportions, [](const std::vector<double>& row) { return row.back() > 0; });
  std::vector<Row> matrix{{"code", "class"}};
  for (const Class& item : classes) matrix[0].push_back(std::to_string(item.code));
  if (any_unclassified) matrix[0].emplace_back("unclassified");
  std::vector<Row> areas{{"code", "class", "mapped ha", "estimated ha", "share", "producer's", "user's"}};
  for (std::size_t index = 0; index < classes.size(); ++index) {
    const std::string code = std::to_string(classes[index].code);
    matrix.push_back({code, classes[index].name});
    for (std::size_t column = 0; column < classes.size() + any_unclassified; ++column)
      matrix.back().push_back(fmt::format("{:.4f}", estimates.proportions[index][column]));
    const ClassEstimates& item = estimates.classes[index];
    areas.push_back({code, classes[index].name, in_hectares(item.mapped_hectares),
                     with_margin(item.hectares, in_hectares), with_margin(item.share, percent),
                     with_margin(item.producers, percent), with_margin(item.users, percent)});
  }
  return fmt::format(
      "scored on: {}\nrows are the labels, columns the map's classes, cells shares of the map's "
      "area\n\n{}\n{}\n"
      "overall accuracy {}; +- gives 95% confidence intervals\n",
      estimates.counts.procedure, aligned(matrix), aligned(areas), with_margin(estimates.overall, percent));
}

std::string areas_json(const AreaEstimates& estimates) {
  // The report on the points, with each accuracy replaced by its estimate for the whole map.
  Json json = Json::parse(assessment_json(estimates.counts));
  json.erase("kappa");
  const auto set = [](Json& object, const std::string& key, const Estimate& estimate) {
    object[key] = estimate.value;
    object[key + "_95"] = estimate.margin;
  };
  set(json, "overall_accuracy", estimates.overall);
  for (std::size_t index = 0; const ClassEstimates& item : estimates.classes) {
    const std::vector<double>& row = estimates.proportions[index];
    json["proportions"].push_back(std::vector(row.begin(), row.end() - 1));
    double mapped_share = 0;
    for (const std::vector<double>& other : estimates.proportions) mapped_share += other[index];
    Json& entry = json["classes"][index];
    entry["f1"] = 2 * row[index] / (item.share.value + mapped_share);
    entry["mapped_ha"] = item.mapped_hectares;
    set(entry, "area_ha", item.hectares);
    set(entry, "area_share", item.share);
    set(entry, "producers_accuracy", item.producers);
    set(entry, "users_accuracy", item.users);
    ++index;
  }
  return dumped(json);
}

}  // namespace kernwerk::classify
