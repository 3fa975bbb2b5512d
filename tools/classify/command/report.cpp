#include "command/report.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "command/printing.hpp"
#include "compute/training.hpp"
#include "io/legend.hpp"

namespace kernwerk::classify {

std::string samples_text(const Samples& samples) {
  const std::vector<std::size_t> sizes = class_sizes(samples);
  std::vector<std::set<std::uint64_t>> groups(sizes.size());
  for (std::size_t sample = 0; sample < samples.groups.size(); ++sample)
    groups[samples.classes[sample]].insert(samples.groups[sample]);
  std::vector<Row> rows{{"code", "class", "pixels", "polygons"}};
  for (std::size_t index = 0; const Class& item : samples.schema.classes) {
    rows.push_back({std::to_string(item.code), item.name, std::to_string(sizes[index]),
                    std::to_string(groups[index].size())});
    ++index;
  }
  for (Row& row : rows) row.resize(samples.groups.empty() ? 3 : 4);
  return aligned(rows);
}

std::string model_text(const Model& model) {
  std::vector<std::string> bands;
  for (const Band& band : model.schema.bands)
    bands.push_back(band.name.empty() ? std::to_string(band.number) : band.name);
  std::size_t nodes = 0;
  for (const std::vector<Node>& tree : model.trees) nodes += tree.size();
  return fmt::format("{}{} on {} bands ({})", method_names.at(static_cast<std::size_t>(model.options.method)),
                     nodes > 0 ? fmt::format(" of {} nodes", nodes) : "", bands.size(), listed(bands));
}

std::string map_text(const Model& model, const MapSummary& summary) {
  const Legend legend{model.schema.classes};
  const auto with_data = std::accumulate(summary.pixels.begin(), summary.pixels.begin() + no_data, 0.0);
  std::vector<Row> rows{{"code", "class", "pixels", "share", "hectares"}};
  const auto add = [&](std::size_t index, const std::string& name, double whole) {
    rows.push_back({std::to_string(legend.codes[index]), name, std::to_string(summary.pixels[index]),
                    percent(static_cast<double>(summary.pixels[index]) / whole),
                    fmt::format("{:.2f}", summary.hectares[index])});
  };
  for (std::size_t index = 0; const Class& item : model.schema.classes) add(index++, item.name, with_data);
  if (summary.pixels[unclassified] > 0) add(unclassified, "unclassified", with_data);
  if (summary.pixels[no_data] > 0) add(no_data, "nodata", NAN);
  for (Row& row : rows) row.resize(std::isnan(summary.hectares[0]) ? 4 : 5);
  return aligned(rows);
}

std::string map_json(const Model& model, const MapSummary& summary) {
  const Legend legend{model.schema.classes};
  const auto entry = [&](std::size_t index) -> Json {
    return {{"code", legend.codes[index]},
            {"pixels", summary.pixels[index]},
            {"hectares", summary.hectares[index]}};
  };
  Json classes;
  for (const Class& item : model.schema.classes) {
    classes.push_back(entry(classes.size()));
    classes.back()["name"] = item.name;
  }
  return dumped({{"classes", classes}, {"unclassified", entry(unclassified)}, {"nodata", entry(no_data)}});
}

std::string assessment_text(const Assessment& assessment) {
  const std::size_t size = assessment.classes.size();
  const bool any_unclassified =
      std::ranges::any_of(assessment.confusion, [](const auto& row) { return row.back() > 0; });
  std::vector<Row> rows{{"code", "class"}};
  for (const Class& item : assessment.classes) rows[0].push_back(std::to_string(item.code));
  if (any_unclassified) rows[0].emplace_back("unclassified");
  rows[0].insert(rows[0].end(), {"producer's", "user's", "F1"});
  for (std::size_t index = 0; index < size; ++index) {
    Row row{std::to_string(assessment.classes[index].code), assessment.classes[index].name};
    for (std::size_t column = 0; column < size + any_unclassified; ++column)
      row.push_back(std::to_string(assessment.confusion[index][column]));
    row.insert(row.end(), {percent(assessment.producers(index)), percent(assessment.users(index)),
                           percent(assessment.f1(index))});
    rows.push_back(std::move(row));
  }
  return fmt::format(
      "scored on: {}\nrows are the labels, columns the predictions\n\n{}\noverall accuracy {} ({} of {}), "
      "kappa {}\n",
      assessment.procedure, aligned(rows), percent(assessment.overall()), assessment.correct(),
      assessment.samples(), std::isnan(assessment.kappa()) ? "-" : fmt::format("{:.4f}", assessment.kappa()));
}

std::string assessment_json(const Assessment& assessment) {
  Json classes, confusion;
  for (std::size_t index = 0; const Class& item : assessment.classes) {
    const std::vector<std::size_t>& row = assessment.confusion[index];
    confusion.push_back(std::vector(row.begin(), row.end() - 1));
    classes.push_back({{"code", item.code},
                       {"name", item.name},
                       {"unclassified", row.back()},
                       {"producers_accuracy", assessment.producers(index)},
                       {"users_accuracy", assessment.users(index)},
                       {"f1", assessment.f1(index)}});
    ++index;
  }
  return dumped({{"procedure", assessment.procedure},
                 {"samples", assessment.samples()},
                 {"correct", assessment.correct()},
                 {"overall_accuracy", assessment.overall()},
                 {"kappa", assessment.kappa()},
                 {"classes", classes},
                 {"confusion", confusion},
                 {"notices", assessment.notices}});
}

}  // namespace kernwerk::classify
