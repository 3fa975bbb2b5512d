#include "records.hpp"

#include <fmt/format.h>

#include <cmath>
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

[[noreturn]] void reject_unknown(const std::string& what, std::string_view value, const Schema& schema) {
  reject(fmt::format(
      "{} is not understood, and its '{:.40}' would be left out; rename it or remove it. The names are {}. "
      "Lengths may be in mm, cm, m or in, and angles in deg or rad, as in 'sad (cm)'",
      what, value, fmt::join(schema.fields(), ", ")));
}

/// The names by which the header is found: the fields', and the spellings of them near the top of the text.
std::vector<std::string> header_names(std::string_view text, const Schema& schema) {
  constexpr std::size_t searched_bytes = 8192;
  std::vector<std::string> names = schema.fields();
  const std::string_view top = text.substr(0, searched_bytes);
  for (std::size_t at = 0, end = 0; at < top.size(); at = end + 1) {
    end = std::min(top.find_first_of(",;\t\r\n\"", at), top.size());
    const std::string_view cell = top.substr(at, end - at);
    if (schema.find(cell)) names.emplace_back(cell);
  }
  return names;
}

/// Data frames are saved with the rows' numbers in a column without a name. Those need not be in order.
bool numbers_the_rows(const tools::Table& table, std::size_t column) {
  if (column > 0 || !table.names()[column].empty()) return false;
  std::set<double> seen;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double number = table.try_number(row, column).value_or(-1);
    if (number < 0 || number != std::floor(number) || !seen.insert(number).second) return false;
  }
  return true;
}

/// A column of remarks may hold a number here and there.
void check_unknown_column(const std::string& file, const tools::Table& table, std::size_t column,
                          const Schema& schema) {
  const std::string& name = table.names()[column];
  if (names_a_label(name) || numbers_the_rows(table, column)) return;
  std::size_t filled = 0, mattering = 0;
  std::string_view example;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.text(row, column);
    filled += !cell.empty();
    if ((table.try_number(row, column) || schema.may_matter(cell)) && mattering++ == 0) example = cell;
  }
  if (mattering == 0 || 2 * mattering < filled) return;
  reject_unknown(name.empty() ? fmt::format("{}: column {}, which has no name,", file, column + 1)
                              : fmt::format("{}: the column '{}'", file, name),
                 example, schema);
}

std::optional<double> scaled(std::optional<double> number, const Meaning& meaning) {
  return number ? std::optional{*number * meaning.factor} : std::nullopt;
}

void read_rows(const std::string& file, const std::string& text, const Schema& schema,
               std::set<std::string>& unknown, const Use& use) {
  const tools::Table table{file, text, header_names(text, schema)};
  std::vector<std::pair<std::size_t, Meaning>> columns;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const std::string& name = table.names()[column];
    if (const auto meaning = schema.find(name); meaning && meaning->fields.size() == 1) {
      columns.emplace_back(column, *meaning);
      continue;
    }
    check_unknown_column(file, table, column, schema);
    if (!name.empty() && !names_a_label(name)) unknown.insert(name);
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    at_place([&] { return table.place(row); },
             [&] {
               Record record;
               for (const auto& [column, meaning] : columns) {
                 record.set(meaning.fields[0], std::string{table.text(row, column)},
                            scaled(table.try_number(row, column), meaning));
               }
               use(record);
             });
  }
}

void flatten(const json& value, int depth, std::vector<const json*>& leaves) {
  if (!value.is_array() || depth == 0) return leaves.push_back(&value);
  for (const json& item : value) flatten(item, depth - 1, leaves);
}

void check_unknown_member(const std::string& key, const json& value, const Schema& schema) {
  // Not by recursion, since a file may nest without end.
  for (std::vector<const json*> waiting{&value}; !waiting.empty();) {
    const json& part = *waiting.back();
    waiting.pop_back();
    if (part.is_structured()) {
      for (const json& item : part) waiting.push_back(&item);
    } else if (part.is_string() ? schema.may_matter(part.get<std::string>()) : !part.is_null()) {
      reject_unknown("the key '" + key + "'", part.is_string() ? part.get<std::string>() : part.dump(),
                     schema);
    }
  }
}

void add_member(Record& record, const Schema& schema, const std::string& key, const json& value,
                std::set<std::string>& unknown) {
  if (names_a_label(key) && value.is_primitive()) return;
  const std::optional<Meaning> meaning = schema.find(key);
  if (!meaning) {
    check_unknown_member(key, value, schema);
    return void(unknown.insert(key));
  }
  const std::vector<std::string>& fields = meaning->fields;
  std::vector<const json*> leaves;
  flatten(value, 2, leaves);
  if (leaves.size() != fields.size()) reject(fmt::format("'{}' must hold {}", key, fmt::join(fields, ", ")));
  for (std::size_t n = 0; n < fields.size(); ++n) {
    const json& leaf = *leaves[n];
    if (leaf.is_number()) {
      record.set(fields[n], fmt::format("{}", leaf.get<double>()), scaled(leaf.get<double>(), *meaning));
      continue;
    }
    const std::string text = leaf.is_string() ? leaf.get<std::string>() : leaf.type_name();
    const auto numbers = try_numbers(text);
    record.set(fields[n], text,
               numbers && numbers->size() == 1 && std::isfinite(numbers->front())
                   ? scaled(numbers->front(), *meaning)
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
