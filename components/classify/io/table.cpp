// Tables whose rows are pixels.

#include <algorithm>
#include <cmath>

#include <kernwerk/output_file.hpp>

#include "common/overwrite.hpp"
#include "compute/scoring.hpp"
#include "compute/training.hpp"
#include "compute/units.hpp"
#include "io/bands.hpp"
#include "io/masks.hpp"
#include "io/table_columns.hpp"

namespace kernwerk::classify {
namespace {

using tools::Table;

/// Columns that number, place or describe the rows. They are bands only if --bands or the model names them.
std::vector<std::size_t> bookkeeping_columns(const Table& table, const SceneFiles& scene,
                                             const Model* model) {
  std::vector<std::size_t> columns;
  if (!scene.bands.empty()) return columns;
  for (const PlaceColumns& place : place_columns(table)) columns.insert(columns.end(), {place.x, place.y});
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (table.names()[column].empty()) continue;
    if (is_identifier(table, column) || is_remark(table, column)) columns.push_back(column);
  }
  std::erase_if(columns, [&](std::size_t column) {
    return model && std::ranges::any_of(model->schema.bands, [&](const Band& band) {
             return tools::folded(band.name) == tools::folded(table.names()[column]);
           });
  });
  return columns;
}

/// With a number at its end if the table has such a column already, as from an earlier run.
std::string unused_name(const Table& table, const std::string& name) {
  std::string unused = name;
  for (int number = 2; table.find(unused); ++number) unused = fmt::format("{}_{}", name, number);
  return unused;
}

/// Sets the schema's bands, and gives a row of them for each row of the table, with NaN for what is missing.
std::vector<double> read_bands(const Table& table, const std::vector<std::size_t>& other_columns,
                               const SceneFiles& scene, const Model* model, Schema& schema) {
  if (!scene.mask.empty() || scene.mask_band > 0) refuse("a table takes no mask");
  std::vector<Band> available;
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (table.names()[column].empty() || std::ranges::count(other_columns, column) > 0) continue;
    columns.push_back(table.column(table.names()[column]));
    available.push_back({table.names()[column], columns.size()});
  }
  if (available.empty()) {
    refuse(
        "the table has no columns but classes, ids, coordinates and remarks. If it holds points, give it as "
        "--labels beside an image. If some of those columns are bands, list them with --bands");
  }
  const std::vector<std::size_t> chosen = choose_bands(available, scene, model ? &model->schema : nullptr);
  schema.bands_in_source = available.size();
  for (const std::size_t index : chosen) schema.bands.push_back(available[index]);
  apply_given_units(scene, schema.bands);
  schema.exclusions = exclusions_of(scene, available);
  if (model && !scene.nodata) schema.exclusions.nodata = model->schema.exclusions.nodata;

  std::vector<double> values;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const std::size_t index : chosen) try {
        const double value =
            is_missing(table.text(row, columns[index])) ? NAN : table.number(row, columns[index]);
        values.push_back(value == schema.exclusions.nodata ? NAN : value);
      } catch (const Error& error) {
        fail(error.kind(), "{}{}", error.what(),
             row == 0 ? ". If that column is no band, list the bands with --bands" : "");
      }
  }
  return values;
}

}  // namespace

Labelled table_samples(const SceneFiles& scene, const LabelFiles& files, const Model* model) {
  const Table table = open_table(files.path, files.field);
  const std::size_t field = find_field(table.names(), files.field, files.path);
  const std::size_t names = files.names.empty() ? field : table.column(files.names);
  const std::optional<std::size_t> group =
      files.group.empty() ? polygon_column(table) : table.column(files.group);
  Labelled result;
  Samples& samples = result.samples;
  std::vector<std::size_t> other_columns{field, names};
  if (!files.group.empty()) other_columns.push_back(*group);
  std::vector<std::string> no_bands;
  for (const std::size_t column : bookkeeping_columns(table, scene, model)) {
    if (std::ranges::count(other_columns, column) > 0) continue;
    other_columns.push_back(column);
    no_bands.push_back(table.names()[column]);
  }
  if (!no_bands.empty() && !model) {
    result.notices.push_back(
        "these columns are taken for ids, coordinates or remarks, and are no bands unless --bands lists "
        "them: " +
        listed(no_bands));
  }
  const std::vector<double> values = read_bands(table, other_columns, scene, model, samples.schema);

  ClassBook book;
  std::map<std::string_view, std::uint64_t> groups;
  std::vector<std::size_t> left_out;
  const std::size_t bands = samples.schema.bands.size();
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto pixel = std::span{values}.subspan(row * bands, bands);
    const std::string label = label_in(table, row, field);
    if (label.empty() || std::ranges::any_of(pixel, [](double value) { return std::isnan(value); })) {
      left_out.push_back(row);
      continue;
    }
    samples.values.insert(samples.values.end(), pixel.begin(), pixel.end());
    samples.classes.push_back(
        book.add(label, table.place(row),
                 files.names.empty() ? "" : tools::without_text_mark(table.text(row, names))));
    if (group)
      samples.groups.push_back(groups.try_emplace(table.text(row, *group), groups.size()).first->second);
  }
  if (samples.classes.empty())
    refuse("{} has no row with a class and all of its bands; --bands can leave out an empty column",
           files.path);
  if (!left_out.empty()) {
    result.notices.push_back(
        fmt::format("{} rows are left out, because a value or the class is missing; the first is {}",
                    left_out.size(), table.place(left_out.front())));
  }
  const std::vector<std::uint8_t> index_of = book.finish(samples.schema, result.notices);
  for (std::uint8_t& index : samples.classes) index = index_of[index];
  return result;
}

MapSummary classify_table(const Context& context, const Model& model, const SceneFiles& scene,
                          const std::string& path, bool confidence) {
  tools::refuse_to_overwrite(scene.images.front(), path);
  OutputFile output{path};
  const Table table = open_table(scene.images.front(), "");
  Schema schema;
  const Queue queue{context};
  const Buffer<std::uint8_t> classes{context, table.rows()}, percents{context, table.rows()};
  const std::vector<std::size_t> no_bands = bookkeeping_columns(table, scene, &model);
  MapSummary summary;
  std::vector<double> values = read_bands(table, no_bands, scene, &model, schema);
  adopt_units(model, schema.bands, values, scene.accept_unlike, summary.notices);
  Classifier{context, model}.predict(queue, upload_rows(context, values), classes, {.confidence = percents});
  const std::vector<std::uint8_t> found = queue.read(classes), sure = queue.read(percents);

  std::vector<std::string> names{unused_name(table, "predicted"), unused_name(table, "predicted_name")};
  if (confidence) names.push_back(unused_name(table, "confidence"));
  summary.hectares.fill(NAN);
  for (const std::uint8_t index : found) ++summary.pixels[index];
  output.write(table.with_columns(names, [&](std::size_t row) {
    std::vector<std::string> cells(names.size());
    if (found[row] < unclassified) {
      cells[0] = std::to_string(model.schema.classes[found[row]].code);
      cells[1] = model.schema.classes[found[row]].name;
    }
    if (found[row] == unclassified) cells[1] = "unclassified";
    if (confidence && found[row] != no_data) cells[2] = std::to_string(sure[row]);
    return cells;
  }));
  output.commit();
  return summary;
}

}  // namespace kernwerk::classify
