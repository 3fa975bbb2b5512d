#include "records.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "common/table.hpp"
#include "inputs.hpp"

namespace kernwerk::ct {
namespace {

using nlohmann::json;
using Use = std::function<void(const Record&)>;

constexpr int known_version = 1;

void at_place(const std::function<std::string()>& place, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    throw Error{error.kind(), place() + ": " + error.what()};
  }
}

void read_rows(const std::string& file, const std::string& text, const Schema& schema,
               std::set<std::string>& unknown, const Use& use) {
  std::vector<std::string> known;
  for (const auto& [name, fields] : schema) {
    // A message about a missing header lists the first few.
    if (fields.size() == 1)
      known.insert(
          name == fields[0] && name.find_first_of("123") == std::string::npos ? known.begin() : known.end(),
          name);
  }
  const tools::Table table{file, text, known};
  std::vector<std::pair<std::size_t, std::string>> columns;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const std::string& name = table.names()[column];
    const auto entry = schema.find(tools::folded(name));
    if (entry != schema.end() && entry->second.size() == 1) {
      columns.emplace_back(column, entry->second[0]);
    } else if (!name.empty()) {
      unknown.insert(name);
    }
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    at_place([&] { return table.place(row); },
             [&] {
               Record record;
               for (const auto& [column, field] : columns)
                 record.set(field, std::string{table.text(row, column)}, table.try_number(row, column));
               use(record);
             });
  }
}

void flatten(const json& value, int depth, std::vector<const json*>& leaves) {
  if (!value.is_array() || depth == 0) return leaves.push_back(&value);
  for (const json& item : value) flatten(item, depth - 1, leaves);
}

void add_member(Record& record, const Schema& schema, const std::string& key, const json& value,
                std::set<std::string>& unknown) {
  const auto entry = schema.find(tools::folded(key));
  if (entry == schema.end()) return void(unknown.insert(key));
  const std::vector<std::string>& fields = entry->second;
  std::vector<const json*> leaves;
  flatten(value, 2, leaves);
  if (leaves.size() != fields.size()) reject(fmt::format("'{}' must hold {}", key, fmt::join(fields, ", ")));
  for (std::size_t n = 0; n < fields.size(); ++n) {
    const json& leaf = *leaves[n];
    if (leaf.is_number()) {
      record.set(fields[n], fmt::format("{}", leaf.get<double>()), leaf.get<double>());
      continue;
    }
    const std::string text = leaf.is_string() ? leaf.get<std::string>() : leaf.type_name();
    const auto numbers = try_numbers(text);
    record.set(fields[n], text,
               numbers && numbers->size() == 1 && std::isfinite(numbers->front())
                   ? std::optional{numbers->front()}
                   : std::nullopt);
  }
}

void read_objects(const std::string& file, const std::string& text, const RecordList& list,
                  std::set<std::string>& unknown, const Use& use) {
  json document;
  try {
    document = json::parse(text, nullptr, true, true);
  } catch (const json::exception& error) {
    const std::string message = error.what();
    reject(file + " is not valid JSON: " + message.substr(message.find(' ') + 1, 200));
  }
  const json* items = document.is_array() ? &document : nullptr;
  Record common;
  at_place([&] { return file; },
           [&] {
             if (items) return;
             for (const auto& [key, value] : document.items()) {
               if (tools::folded(key) == list.name && value.is_array()) {
                 items = &value;
               } else if (key == "version") {
                 if (!value.is_number() || value.get<double>() > known_version)
                   reject("a later kernwerk wrote it");
               } else if (key != "settings") {
                 add_member(common, list.schema, key, value, unknown);
               }
             }
             if (!items) use(common);
           });
  for (std::size_t n = 0; items && n < items->size(); ++n) {
    at_place([&] { return fmt::format("{}, item {}", file, n + 1); },
             [&] {
               const json& item = (*items)[n];
               Record record = common;
               if (item.is_object()) {
                 for (const auto& [key, value] : item.items())
                   add_member(record, list.schema, key, value, unknown);
               } else {
                 add_member(record, list.schema, list.bare, item, unknown);
               }
               use(record);
             });
  }
}

}  // namespace

void add_field(Schema& schema, const std::string& field, std::vector<std::string> other_names,
               const std::string& unit) {
  other_names.push_back(field);
  for (const std::string& name : other_names) {
    schema[tools::folded(name)] = {field};
    if (unit.empty()) continue;
    for (const std::string& ending : {unit, '(' + unit + ')', '[' + unit + ']'})
      schema[tools::folded(name + ending)] = {field};
  }
}

void Record::set(const std::string& field, const std::string& text, std::optional<double> number) {
  if (!values_.try_emplace(field, text, number).second) reject(field + " is given twice");
}

const std::string& Record::text(const std::string& field) const {
  if (!has(field)) reject(field + " is missing");
  if (values_.at(field).first.empty()) reject(field + " is empty");
  return values_.at(field).first;
}

double Record::number(const std::string& field) const {
  const std::string& written = text(field);
  if (const auto value = values_.at(field).second) return *value;
  reject(fmt::format("{} is '{}', which is not a plain number, or is not written like the others", field,
                     written.substr(0, 60)));
}

void read_records(const std::string& file, const std::string& text, const RecordList& list, const Use& use) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  std::set<std::string> unknown;
  bool any = false;
  const Use counted = [&](const Record& record) {
    any = true;
    use(record);
  };
  if (first != std::string::npos &&
      (text[first] == '[' || text[first] == '{' || text[first] == '/' || has_ending(file, ".json"))) {
    read_objects(file, text, list, unknown, counted);
  } else {
    read_rows(file, text, list.schema, unknown, counted);
  }
  if (!any) reject(fmt::format("{} holds no {}", file, list.name));
  if (!unknown.empty())
    say(fmt::format("{}: these names mean nothing here, and are left out: {:.200}", file,
                    fmt::format("{}", fmt::join(unknown, ", "))));
}

}  // namespace kernwerk::ct
