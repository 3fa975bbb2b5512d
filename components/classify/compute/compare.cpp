// Matches the classes of reference labels with those of a model or a map.

#include <algorithm>

#include "compute/common.hpp"
#include "compute/scoring.hpp"

namespace kernwerk::classify {
namespace {

std::string spelling_of(const Class& item) {
  return item.name.empty() ? std::to_string(item.code) : lowered(item.name);
}

std::string described_all(const std::vector<Class>& classes) {
  std::vector<std::string> names(classes.size());
  std::ranges::transform(classes, names.begin(), [](const Class& item) { return describe(item); });
  return listed(names);
}

/// Whether one side gives a name to another code than the other side does.
bool numbered_differently(const Schema& labels, const Schema& known) {
  return std::ranges::any_of(labels.classes, [&](const Class& item) {
    bool elsewhere = false;
    for (const Class& other : known.classes) {
      if (item.name.empty() || spelling_of(other) != spelling_of(item)) continue;
      if (other.code == item.code) return false;
      elsewhere = true;
    }
    return elsewhere;
  });
}

/// The index of the class of that name, or the number of classes.
std::size_t find_by_name(const Class& item, const Schema& labels, const std::vector<Class>& classes,
                         bool codes_are_made_up) {
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < classes.size(); ++index) {
    const Class& other = classes[index];
    const bool same_name = spelling_of(other) == spelling_of(item);
    if (same_name && !labels.text_labels && other.code == item.code) return index;
    // Among text labels, a number may stand for a code.
    if (same_name || (!codes_are_made_up && labels.text_labels && item.name == std::to_string(other.code)))
      found.push_back(index);
  }
  if (found.size() > 1) {
    refuse("the label '{}' may be {} or {}; give a --field that holds their codes", item.name,
           describe(classes[found[0]]), describe(classes[found[1]]));
  }
  return found.empty() ? classes.size() : found.front();
}

}  // namespace

Assessment compare(const Samples& truth, const Schema& known, const std::vector<std::uint8_t>& predicted) {
  const Schema& labels = truth.schema;
  Assessment result{known.classes};
  const bool renumbered = !labels.text_labels && !known.text_labels && numbered_differently(labels, known);
  const bool by_name = labels.text_labels || known.text_labels || renumbered;
  if (renumbered)
    result.notices.emplace_back("the labels give the classes other codes, so they are matched by name");

  std::vector<std::size_t> rows;
  std::int32_t last_code = known.classes.empty() ? 0 : known.classes.back().code;
  for (Class item : labels.classes) {
    const auto same_code = std::ranges::find(result.classes, item.code, &Class::code);
    rows.push_back(by_name ? find_by_name(item, labels, result.classes, known.text_labels)
                           : static_cast<std::size_t>(same_code - result.classes.begin()));
    if (rows.back() < result.classes.size()) continue;
    if (by_name && item.name.empty()) {
      refuse(
          "the labels are numbers, such as {}, but the classes go by name, under codes of their own: {}. "
          "Give a "
          "--field that holds the names, or add --names with such a field. If the numbers are these very "
          "codes, "
          "add --same-codes",
          item.code, described_all(known.classes));
    }
    if (by_name) item.code = last_code < INT32_MAX ? ++last_code : last_code;
    result.notices.push_back(
        fmt::format("{} is only in the labels, so all its samples count as errors", describe(item)));
    result.classes.push_back(item);
  }
  if (std::ranges::none_of(rows, [&](std::size_t row) { return row < known.classes.size(); })) {
    refuse("the labels have none of these classes: {}. {}", described_all(known.classes),
           labels.text_labels && !known.text_labels
               ? "The labels are text; give a --field that holds the codes, or train with --names"
               : "Is --field the one that was trained on?");
  }
  const std::size_t size = result.classes.size();
  result.confusion.assign(size, std::vector<std::size_t>(size + 1));
  for (std::size_t sample = 0; sample < predicted.size(); ++sample) {
    ++result.confusion[rows[truth.classes[sample]]]
                      [predicted[sample] < known.classes.size() ? predicted[sample] : size];
  }
  return result;
}

}  // namespace kernwerk::classify
