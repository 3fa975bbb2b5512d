#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/labels.hpp"

namespace kernwerk::classify {
namespace {

/// With accents composed. Empty if the text is not UTF-8.
std::optional<std::string> composed(std::string_view text, bool fold_case) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; }))
    return fold_case ? lowered(text) : std::string{text};
  utf8proc_uint8_t* bytes = nullptr;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | (fold_case ? UTF8PROC_CASEFOLD : 0));
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes, options);
  const Owned<std::free> owner{bytes};
  if (size < 0) return {};
  return std::string{bytes, bytes + size};
}

/// Two names are one class if this is the same.
std::string class_key(std::string_view name) { return composed(name, true).value_or(std::string{name}); }

/// Composed, and without the spaces around it.
std::string tidied(std::string_view text, const std::string& place) {
  constexpr std::array<std::string_view, 5> spaces{" ", "\t", "\r", "\n", "\xC2\xA0"};
  for (std::size_t before = 0; std::exchange(before, text.size()) != text.size();) {
    for (const std::string_view space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  if (auto name = composed(text, false)) return std::move(*name);
  refuse(
      "{}: the class is not UTF-8 text. Its encoding may be Windows-1252; save the file as UTF-8, or name a "
      "shapefile's encoding in its .cpg file",
      place);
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
  const std::string spelling = tidied(label, place);
  const std::optional<std::int32_t> code = code_of(spelling, place);
  const auto index = static_cast<std::uint8_t>(entries_.size());
  Entry& entry =
      entries_.try_emplace(code ? std::to_string(*code) : class_key(spelling), Entry{index, code, colour})
          .first->second;
  if (entries_.size() > max_classes) {
    refuse("{}: there are more than {} classes. Do these labels hold classes at all?", place, max_classes);
  }
  ++entry.spellings[code ? std::to_string(*code) : spelling];
  if (const std::string tidy = tidied(name, place); !tidy.empty()) ++entry.names[tidy];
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

void adopt_names(Schema& labels, const Schema& known, bool same_codes) {
  if (same_codes && labels.text_labels)
    refuse("--same-codes is for labels that are numbers, and these are text");
  for (Class& item : labels.classes) {
    const std::string key = class_key(item.name);
    const auto found = std::ranges::find_if(known.classes, [&](const Class& other) {
      return same_codes ? other.code == item.code : class_key(other.name) == key;
    });
    if (found != known.classes.end()) {
      item.name = found->name;
    } else if (same_codes) {
      item.name = std::to_string(item.code);
    }
  }
}

Labelled read_as_kind(bool text, const LabelFiles& files,
                      const std::function<Labelled(const LabelFiles&)>& read) {
  Labelled labelled = read(files);
  if (labelled.samples.schema.text_labels == text || files.names.empty() || files.same_codes) return labelled;
  LabelFiles swapped = files;
  std::swap(swapped.field, swapped.names);
  Labelled other = read(swapped);
  return std::move(other.samples.schema.text_labels == text ? other : labelled);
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
