#include "schema.hpp"

#include <algorithm>
#include <numbers>

#include "common/table.hpp"
#include "inputs.hpp"

namespace kernwerk::ct {
namespace {

struct Unit {
  Quantity quantity;
  double factor;
  std::vector<std::string_view> spellings;  ///< In the singular.
};

const std::vector<Unit> units{{Quantity::length, 1, {"mm", "millimetre", "millimeter"}},
                              {Quantity::length, 10, {"cm", "centimetre", "centimeter"}},
                              {Quantity::length, 1000, {"m", "metre", "meter"}},
                              {Quantity::length, 1e-3, {"um", "µm", "μm", "micron"}},
                              {Quantity::length, 25.4, {"in", "inch", "inches"}},
                              {Quantity::angle, 1, {"deg", "degree", "°", "º"}},
                              {Quantity::angle, 180 / std::numbers::pi, {"rad", "radian"}},
                              {Quantity::hounsfield, 1, {"hu"}},
                              {Quantity::per_length, 1, {"1mm", "permm"}}};

/// Folded, and without the marks that set a unit apart.
std::string bare(std::string_view name) {
  std::string result = tools::folded(name);
  std::erase_if(result,
                [](char c) { return std::string_view{"()[]{}/,.:"}.find(c) != std::string_view::npos; });
  return result;
}

const Unit* find_unit(std::string_view name) {
  // "ms" is no plural.
  const std::string_view singular =
      name.size() > 3 && name.ends_with('s') ? name.substr(0, name.size() - 1) : name;
  for (const Unit& unit : units) {
    if (std::ranges::count(unit.spellings, name) + std::ranges::count(unit.spellings, singular) > 0)
      return &unit;
  }
  return nullptr;
}

}  // namespace

void Schema::add(const std::string& field, const std::vector<std::string>& other_names, Quantity quantity) {
  fields_.push_back(field);
  add_array(field, {field}, quantity);
  for (const std::string& name : other_names) add_array(name, {field}, quantity);
}

void Schema::add_array(const std::string& name, const std::vector<std::string>& fields, Quantity quantity) {
  entries_[bare(name)] = {fields, quantity};
}

std::optional<Meaning> Schema::find(std::string_view name) const {
  const std::string whole = bare(name);
  if (whole.empty()) return {};
  if (const auto entry = entries_.find(whole); entry != entries_.end()) return Meaning{entry->second.fields};
  for (const auto& [known, entry] : entries_) {
    if (!whole.starts_with(known)) continue;
    const std::string_view rest = std::string_view{whole}.substr(known.size());
    const Unit* unit = find_unit(rest);
    if (!unit && rest.starts_with("in")) unit = find_unit(rest.substr(2));
    if (unit && unit->quantity == entry.quantity) return Meaning{entry.fields, unit->factor};
  }
  return {};
}

bool Schema::may_matter(std::string_view value) const {
  const std::string text = tools::folded(value);
  const std::string word = text.substr(0, text.find_first_of("0123456789+."));
  if (keywords_.contains(word)) return true;
  if (const Unit* unit = find_unit(text)) return unit->factor != 1;
  const std::size_t last_digit = value.find_last_of("0123456789");
  if (last_digit == std::string_view::npos) return false;
  const std::string ending = bare(value.substr(last_digit + 1));
  return try_numbers(value.substr(0, last_digit + 1)) &&
         (ending.empty() || ending == "%" || find_unit(ending));
}

bool names_a_label(std::string_view name) {
  static const std::set<std::string> labels{
      "#",     "comment", "description", "file", "filename", "frame", "id",     "idx",  "image",  "index",
      "label", "name",    "no",          "note", "notes",    "nr",    "number", "pose", "poseid", "unnamed0"};
  return labels.contains(bare(name));
}

}  // namespace kernwerk::ct
