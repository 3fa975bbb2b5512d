#include "io/bands.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "common/table.hpp"
#include "compute/common.hpp"

namespace kernwerk::classify {
namespace {

using Indices = std::vector<std::size_t>;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// "B02", "b2" and "Band 2" are one name.
std::string key_of(std::string_view name) {
  std::string key = tools::folded(name);
  if (key.starts_with("band")) key.erase(1, 3);
  while (key.size() > 2 && key.starts_with("b0") && is_digit(key[2])) key.erase(1, 1);
  return key;
}

/// The last word of a file's name that is like "B4", or else its last word; with `to_the_end`, and all after
/// it.
std::string band_word(const std::string& stem, bool to_the_end) {
  constexpr const char* separators = "_-. ";
  std::size_t start = stem.find_last_of(separators) + 1;
  for (std::size_t at = 0; at < stem.size();
       at = std::min(stem.find_first_of(separators, at), stem.size()) + 1) {
    const std::string key = key_of(stem.substr(at, stem.find_first_of(separators, at) - at));
    if (key.size() >= 2 && key.size() <= 4 && key[0] == 'b' && is_digit(key[1])) start = at;
  }
  return stem.substr(start, to_the_end ? std::string::npos : stem.find_first_of(separators, start) - start);
}

std::optional<std::size_t> whole_number(std::string_view text) {
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional{value} : std::nullopt;
}

std::string names_of(const std::vector<Band>& bands) {
  std::vector<std::string> names;
  names.reserve(bands.size());
  for (const Band& band : bands) names.push_back(band.name.empty() ? describe(band) : band.name);
  return listed(names);
}

std::optional<std::size_t> find_name(const std::vector<Band>& bands, const std::string& name) {
  const std::string key = key_of(name);
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < bands.size() && !key.empty(); ++i) {
    if (key_of(bands[i].name) != key) continue;
    if (found) refuse("two bands are named '{}'", name);
    found = i;
  }
  return found;
}

Indices listed_bands(const std::vector<Band>& available, const SceneFiles& files) {
  const std::size_t mask = files.mask.empty() ? files.mask_band : 0;
  Indices chosen;
  for (std::size_t i = 0; i < available.size() && files.bands.empty(); ++i) {
    if (i + 1 != mask) chosen.push_back(i);
  }
  const auto number_of = [&](const std::string& text) {
    const auto number = whole_number(text), index = number ? std::nullopt : find_name(available, text);
    return index ? *index + 1 : number.value_or(0);
  };
  for (const std::string& item : files.bands) {
    std::size_t first = number_of(item), last = first;
    if (const std::size_t dash = item.find('-'); first == 0 && dash != std::string::npos) {
      first = number_of(item.substr(0, dash));
      last = number_of(item.substr(dash + 1));
    }
    if (std::min(first, last) == 0 || std::max(first, last) > available.size()) {
      refuse("--bands has '{}', but the bands are 1 to {}: {}", item, available.size(), names_of(available));
    }
    for (std::size_t number = first;; number = first < last ? number + 1 : number - 1) {
      if (std::ranges::count(chosen, number - 1) > 0)
        refuse("--bands has {} twice", describe(available[number - 1]));
      chosen.push_back(number - 1);
      if (number == last) break;
    }
  }
  if (chosen.empty() || chosen.size() > max_bands) {
    refuse("there are {} bands, and 1 to {} can be classified", chosen.size(), max_bands);
  }
  return chosen;
}

bool all_named(const std::vector<Band>& bands) {
  return std::ranges::count(bands, std::string{}, &Band::name) == 0;
}

Indices match_bands(const std::vector<Band>& available, const Indices& chosen, const SceneFiles& files,
                    const Schema& model) {
  std::vector<Band> offered;
  for (const std::size_t index : chosen) offered.push_back(available[index]);
  Indices by_name, by_number;
  bool names_agree = true;
  for (const Band& band : model.bands) {
    if (const auto found = files.by_position ? std::nullopt : find_name(offered, band.name))
      by_name.push_back(chosen[*found]);
    if (available.size() != model.bands_in_source || band.number - 1 >= available.size()) continue;
    by_number.push_back(band.number - 1);
    names_agree &= key_of(available[band.number - 1].name) == key_of(band.name);
  }
  if (by_name.size() == model.bands.size()) return by_name;
  if (files.bands.empty() && by_number.size() == model.bands.size() && (files.by_position || names_agree))
    return by_number;
  // Where there are no names to compare, the user's list decides.
  const bool comparable = !by_name.empty() || (all_named(offered) && all_named(model.bands));
  if (chosen.size() == model.bands.size() && (files.by_position || (!files.bands.empty() && !comparable)))
    return chosen;
  refuse(
      "the model needs {} bands ({}), and the input has {} ({}). If some of those are the same bands, list "
      "them in "
      "the model's order with --bands{}",
      model.bands.size(), names_of(model.bands), offered.size(), names_of(offered),
      comparable && !files.by_position ? ", and add --by-position" : "");
}

}  // namespace

std::vector<std::string> band_names(const std::vector<BandOrigin>& origins) {
  const bool one_file =
      std::ranges::count(origins, origins.front().file, &BandOrigin::file) == std::ssize(origins);
  const auto name_at = [&](const BandOrigin& origin, int attempt) {
    const std::string stem = std::filesystem::path{origin.file}.stem();
    if (attempt == 0 && !origin.description.empty()) return origin.description;
    if (one_file) return std::string{};
    if (origin.alone && attempt < 3) return band_word(stem, attempt == 2);
    const std::string& file = attempt < 4 ? stem : origin.file;
    return origin.alone ? file : fmt::format("{}:{}", file, origin.number);
  };
  std::vector<std::string> names(origins.size());
  for (int attempt = 0; attempt < 5; ++attempt) {
    std::vector<std::string> keys(names.size());
    std::ranges::transform(names, keys.begin(), key_of);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (keys[i].empty() || std::ranges::count(keys, keys[i]) > 1) names[i] = name_at(origins[i], attempt);
    }
  }
  return names;
}

std::vector<std::size_t> choose_bands(const std::vector<Band>& available, const SceneFiles& files,
                                      const Schema* model) {
  Indices chosen = listed_bands(available, files);
  if (!model) return chosen;
  chosen = match_bands(available, chosen, files, *model);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Band &given = available[chosen[i]], &trained = model->bands[i];
    // Many conversions drop the declaration and keep the values.
    const auto declares = [](const Band& band) { return band.scale != 1 || band.offset != 0; };
    const auto differ = [](double a, double b) { return std::abs(a - b) > 1e-6 * std::abs(a); };
    if (declares(given) && declares(trained) &&
        (differ(given.scale, trained.scale) || differ(given.offset, trained.offset))) {
      refuse(
          "{} is stored with scale {} and offset {}, but the model's with {} and {}; convert it, or train on "
          "it",
          describe(given), given.scale, given.offset, trained.scale, trained.offset);
    }
  }
  return chosen;
}

}  // namespace kernwerk::classify
