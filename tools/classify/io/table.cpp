// Tables whose rows are pixels.

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "common/output.hpp"
#include "compute/scoring.hpp"
#include "compute/training.hpp"
#include "io/bands.hpp"
#include "io/labels.hpp"

namespace kernwerk::classify {
namespace {

using tools::Table;

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 6> spellings{"", "na", "nan", "n/a", "#n/a", "null"};
  return cell.size() <= 4 && std::ranges::count(spellings, lowered(cell)) > 0;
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
  const std::vector<std::size_t> chosen = choose_bands(available, scene, model ? &model->schema : nullptr);
  schema.bands_in_source = available.size();
  for (const std::size_t index : chosen) schema.bands.push_back(available[index]);

  std::vector<double> values;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const std::size_t index : chosen) try {
        const double value =
            is_missing(table.text(row, columns[index])) ? NAN : table.number(row, columns[index]);
        values.push_back(value == scene.nodata ? NAN : value);
      } catch (const Error& error) {
        fail(error.kind(), "{}{}", error.what(),
             row == 0 ? ". If that column is no band, list the bands with --bands" : "");
      }
  }
  return values;
}

}  // namespace

bool is_table(const std::string& path) {
  const std::string ending = lowered(std::filesystem::path{path}.extension().string());
  return ending == ".csv" || ending == ".tsv" || ending == ".txt";
}

Table open_table(const LabelFiles& files) {
  return {files.path, files.field.empty() ? std::vector<std::string>{} : std::vector{files.field}};
}

std::string label_in(const Table& table, std::size_t row, std::size_t column) {
  if (const auto number = table.try_number(row, column)) return fmt::format("{}", *number);
  return std::string{is_missing(table.text(row, column)) ? "" : table.text(row, column)};
}

std::optional<PointColumns> point_columns(const Table& table) {
  constexpr std::array<std::array<const char*, 2>, 6> pairs{{{"x", "y"},
                                                             {"easting", "northing"},
                                                             {"lon", "lat"},
                                                             {"long", "lat"},
                                                             {"lng", "lat"},
                                                             {"longitude", "latitude"}}};
  for (const auto& [east, north] : pairs) {
    const auto x = table.find(east), y = table.find(north);
    if (x && y) return PointColumns{*x, *y, north[0] == 'l'};
  }
  return {};
}

Labelled table_samples(const Table& table, const SceneFiles& scene, const LabelFiles& files,
                       const Model* model) {
  const std::size_t field = find_field(table.names(), files.field, files.path);
  const std::size_t names = files.names.empty() ? field : table.column(files.names);
  const std::size_t group = files.group.empty() ? field : table.column(files.group);
  Labelled result;
  Samples& samples = result.samples;
  std::vector<std::size_t> other_columns{field, names, group};
  if (const auto place = point_columns(table); place && scene.bands.empty() && !model) {
    other_columns.insert(other_columns.end(), {place->x, place->y});
    result.notices.push_back(
        fmt::format("the columns {} and {} are taken for coordinates, unless --bands lists them",
                    table.names()[place->x], table.names()[place->y]));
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
        book.add(label, table.place(row), files.names.empty() ? "" : table.text(row, names)));
    if (!files.group.empty())
      samples.groups.push_back(groups.try_emplace(table.text(row, group), groups.size()).first->second);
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
  tools::Output output{path};
  const Table table{scene.images.front(), {}};
  Schema schema;
  const Queue queue{context};
  const Buffer<std::uint8_t> classes{context, table.rows()}, percents{context, table.rows()};
  Classifier{context, model}.predict(queue,
                                     upload_rows(context, read_bands(table, {}, scene, &model, schema)),
                                     classes, {.confidence = percents});
  const std::vector<std::uint8_t> found = queue.read(classes), sure = queue.read(percents);

  std::string text;
  for (const std::string& name : table.names()) text += tools::csv_field(name) + ',';
  text += confidence ? "predicted,predicted_name,confidence\n" : "predicted,predicted_name\n";
  MapSummary summary;
  summary.hectares.fill(NAN);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (std::size_t column = 0; column < table.names().size(); ++column) {
      // Decimal commas become points, as the commas between the fields ask.
      const std::string_view cell = table.text(row, column);
      text +=
          tools::csv_field(cell.find(',') == std::string_view::npos ? cell : label_in(table, row, column)) +
          ',';
    }
    if (found[row] < unclassified) {
      const Class& item = model.schema.classes[found[row]];
      text += fmt::format("{},{}", item.code, tools::csv_field(item.name));
    } else {
      text += found[row] == unclassified ? ",unclassified" : ",";
    }
    text += !confidence ? "\n" : found[row] == no_data ? ",\n" : fmt::format(",{}\n", sure[row]);
    ++summary.pixels[found[row]];
  }
  output.write(text);
  output.commit();
  return summary;
}

}  // namespace kernwerk::classify
