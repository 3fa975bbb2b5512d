#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/labels.hpp"

namespace kernwerk::classify {
namespace {

std::string trimmed(std::string_view text) {
  const std::size_t first = std::min(text.find_first_not_of(" \t\r\n"), text.size());
  return std::string{text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first)};
}

std::optional<std::int32_t> code_of(const std::string& label, const std::string& place) {
  double value = 0;
  const auto [end, error] = std::from_chars(label.data(), label.data() + label.size(), value);
  if (error != std::errc{} || end != label.data() + label.size()) return {};
  // The two lowest values are a map's nodata and unclassified.
  if (value != std::floor(value) || std::abs(value) > 2147483646) {
    refuse("{}: the class is {}, but classes are text or whole numbers of 32 bits", place, label);
  }
  return static_cast<std::int32_t>(value);
}

/// The most frequent, and in a tie one that no class has yet. If there are others, a notice says so.
std::string prevailing(const std::map<std::string, std::size_t>& counts, const std::string& what,
                       const std::vector<Class>& named, std::vector<std::string>& notices) {
  std::string best;
  std::size_t most = 0;
  std::vector<std::string> all;
  for (const auto& [text, count] : counts) {
    const std::size_t merit = 2 * count + (std::ranges::count(named, text, &Class::name) == 0);
    if (merit > most) best = text;
    most = std::max(most, merit);
    all.push_back(fmt::format("'{}' ({})", text, count));
  }
  if (all.size() > 1) notices.push_back(fmt::format("{} {}; it is named '{}'", what, listed(all), best));
  return best;
}

}  // namespace

std::uint8_t ClassBook::add(std::string_view label, const std::string& place, std::string_view name,
                            std::optional<Colour> colour) {
  const std::string spelling = trimmed(label);
  const std::optional<std::int32_t> code = code_of(spelling, place);
  const auto index = static_cast<std::uint8_t>(entries_.size());
  Entry& entry =
      entries_.try_emplace(code ? std::to_string(*code) : lowered(spelling), Entry{index, code, colour})
          .first->second;
  if (entries_.size() > max_classes) {
    refuse("{}: there are more than {} classes. Do these labels hold classes at all?", place, max_classes);
  }
  ++entry.spellings[code ? std::to_string(*code) : spelling];
  if (!trimmed(name).empty()) ++entry.names[trimmed(name)];
  return entry.index;
}

std::vector<std::uint8_t> ClassBook::finish(Schema& schema, std::vector<std::string>& notices) const {
  std::vector<const Entry*> sorted;
  for (const auto& [key, entry] : entries_) sorted.push_back(&entry);
  schema.text_labels = std::ranges::any_of(sorted, [](const Entry* entry) { return !entry->code; });
  if (!schema.text_labels) std::ranges::sort(sorted, {}, &Entry::code);
  std::vector<std::uint8_t> index_of(sorted.size());
  for (const Entry* entry : sorted) {
    index_of[entry->index] = static_cast<std::uint8_t>(schema.classes.size());
    const std::int32_t code = schema.text_labels ? index_of[entry->index] + 1 : entry->code.value_or(0);
    const std::string name =
        schema.text_labels
            ? prevailing(entry->spellings, "one class is spelt", schema.classes, notices)
            : prevailing(entry->names, fmt::format("class {} is called", code), schema.classes, notices);
    schema.classes.push_back({code, name, entry->colour});
  }
  return index_of;
}

std::size_t find_field(const std::vector<std::string>& fields, const std::string& wanted,
                       const std::string& path) {
  if (wanted.empty() && fields.size() == 1) return 0;
  auto found = std::ranges::find(fields, wanted.empty() ? "class" : wanted);
  if (found == fields.end())
    found = std::ranges::find(fields, tools::folded(wanted.empty() ? "class" : wanted), tools::folded);
  if (found != fields.end()) return static_cast<std::size_t>(found - fields.begin());
  if (fields.empty()) refuse("{} has no fields, so it holds no classes", path);
  if (wanted.empty())
    refuse("--field must say which field of {} holds the classes: {}", path, listed(fields));
  refuse("{} has no field '{}'; it has: {}", path, wanted, listed(fields));
}

}  // namespace kernwerk::classify
