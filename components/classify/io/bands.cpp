#include "io/bands.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "common/table.hpp"
#include "compute/units.hpp"
#include "io/products.hpp"

namespace kernwerk::classify {
namespace {

using Indices = std::vector<std::size_t>;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Such as "b4" or "b8a".
bool is_band_number(const std::string& key) {
  return key.size() >= 2 && key.size() <= 4 && key[0] == 'b' && is_digit(key[1]);
}

/// "B2" of "B2, central wavelength 490 nm", "B2 (blue)" or "B2 - blue". Other names stay whole.
std::string short_name(const std::string& name) {
  std::string start = name.substr(0, std::min(name.find_first_of(",(:"), name.find(" - ")));
  start.erase(start.find_last_not_of(' ') + 1);
  return is_band_number(key_of(start)) ? start : name;
}

/// The last word of a file's name that is like "B4", or else its last word; with `to_the_end`, and all after
/// it.
std::string band_word(const std::string& stem, bool to_the_end) {
  constexpr const char* separators = "_-. ";
  std::size_t start = stem.find_last_of(separators) + 1;
  for (std::size_t at = 0; at < stem.size();
       at = std::min(stem.find_first_of(separators, at), stem.size()) + 1) {
    const std::string key = key_of(stem.substr(at, stem.find_first_of(separators, at) - at));
    if (is_band_number(key)) start = at;
  }
  return stem.substr(start, to_the_end ? std::string::npos : stem.find_first_of(separators, start) - start);
}

/// Without the folders that it shares with all files of the same name. They tell nothing apart, and do not
/// belong in a model.
std::string telling_path(const std::string& file, const std::vector<BandOrigin>& origins) {
  std::size_t shared = file.size();
  for (const BandOrigin& other : origins) {
    if (std::filesystem::path{other.file}.stem() != std::filesystem::path{file}.stem()) continue;
    const auto same = std::ranges::mismatch(file, other.file).in1 - file.begin();
    shared = std::min(shared, static_cast<std::size_t>(same));
  }
  return file.substr(file.substr(0, shared).rfind('/') + 1);
}

/// GDAL's netCDF files call their variables Band1, Band2 and so on, which says no more than having no name.
bool is_nameless(const Band& band) {
  return band.name.empty() || band.name == fmt::format("Band{}", band.number);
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

Indices listed_bands(const std::vector<Band>& available, const SceneFiles& files, const Indices& alphas) {
  const std::size_t mask = files.mask.empty() ? files.mask_band : 0;
  Indices chosen;
  for (std::size_t i = 0; i < available.size() && files.bands.empty(); ++i) {
    if (i + 1 != mask && std::ranges::count(alphas, i) == 0) chosen.push_back(i);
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
                    const Schema& model, const Indices& alphas) {
  std::vector<Band> offered;
  for (const std::size_t index : chosen) offered.push_back(available[index]);
  Indices by_name, by_number;
  bool names_agree = true;
  for (const Band& band : model.bands) {
    const auto found = files.by_position ? std::nullopt : find_name(offered, band.name);
    if (found && std::ranges::count(by_name, chosen[*found]) == 0) by_name.push_back(chosen[*found]);
    const std::size_t index = band.number - 1;
    // Models of version 1 count an alpha band among the others.
    const bool same_layout = (available.size() - alphas.size() == model.bands_in_source &&
                              std::ranges::count(alphas, index) == 0) ||
                             available.size() == model.bands_in_source;
    if (!same_layout || index >= available.size()) continue;
    by_number.push_back(index);
    names_agree &= key_of(available[index].name) == key_of(band.name) ||
                   (is_nameless(available[index]) && is_nameless(band));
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

/// A band's number means another colour on another sensor. A name such as "red" does not.
void require_like_sensors(const Band& given, const Band& trained) {
  if (number_bands_alike(given.sensor, trained.sensor)) return;
  if (!trained.name.empty() && trained.name.find_first_of("0123456789") == std::string::npos) return;
  refuse(
      "the model was trained on {}, and the input is from {}, whose bands of the same number are of other "
      "wavelengths. Train on this sensor, or list the matching bands in the model's order with --bands and "
      "add "
      "--by-position. --accept-unlike goes on regardless",
      describe_sensor(trained.sensor), describe_sensor(given.sensor));
}

}  // namespace

std::vector<std::string> band_names(const std::vector<BandOrigin>& origins) {
  const bool one_file =
      std::ranges::count(origins, origins.front().file, &BandOrigin::file) == std::ssize(origins);
  const auto name_at = [&](const BandOrigin& origin, int attempt) {
    const std::string stem = std::filesystem::path{origin.file}.stem();
    if (attempt < 0) return short_name(origin.description);
    if (attempt == 0 && !origin.description.empty()) return origin.description;
    if (one_file) return std::string{};
    if (origin.alone && attempt < 3) return band_word(stem, attempt == 2);
    const std::string file = attempt < 4 ? stem : telling_path(origin.file, origins);
    return origin.alone ? file : fmt::format("{}:{}", file, origin.number);
  };
  std::vector<std::string> names(origins.size());
  for (int attempt = -1; attempt < 5; ++attempt) {
    std::vector<std::string> keys(names.size());
    std::ranges::transform(names, keys.begin(), key_of);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (keys[i].empty() || std::ranges::count(keys, keys[i]) > 1) names[i] = name_at(origins[i], attempt);
    }
  }
  return names;
}

std::vector<std::size_t> choose_bands(const std::vector<Band>& available, const SceneFiles& files,
                                      const Schema* model, const Indices& alphas) {
  Indices chosen = listed_bands(available, files, alphas);
  if (!model) return chosen;
  chosen = match_bands(available, chosen, files, *model, alphas);
  for (std::size_t i = 0; i < chosen.size() && !files.by_position && !files.accept_unlike; ++i)
    require_like_sensors(available[chosen[i]], model->bands[i]);
  return chosen;
}

void apply_given_units(const SceneFiles& files, std::vector<Band>& chosen) {
  const auto apply = [&](const char* option, const std::vector<double>& values, double Band::*member) {
    if (values.size() > 1 && values.size() != chosen.size()) {
      refuse("{} has {} values. Give one, or one for each of the {} bands that are used: {}", option,
             values.size(), chosen.size(), names_of(chosen));
    }
    for (std::size_t i = 0; i < chosen.size() && !values.empty(); ++i) {
      chosen[i].*member = values[i % values.size()];
      chosen[i].units_given = true;
    }
  };
  apply("--scale", files.scale, &Band::scale);
  apply("--offset", files.offset, &Band::offset);
  for (const Band& band : chosen) check_units(band);
}

std::string key_of(std::string_view name) {
  std::string key = tools::folded(name);
  if (key.starts_with("band")) key.erase(1, 3);
  while (key.size() > 2 && key.starts_with("b0") && is_digit(key[2])) key.erase(1, 1);
  return key;
}

std::optional<std::size_t> find_name(const std::vector<Band>& bands, const std::string& name) {
  const std::string key = key_of(name), short_key = key_of(short_name(name));
  Indices same, alike;
  for (std::size_t i = 0; i < bands.size() && !key.empty(); ++i) {
    if (key_of(bands[i].name) == key) same.push_back(i);
    if (is_band_number(short_key) && key_of(short_name(bands[i].name)) == short_key) alike.push_back(i);
    // Models of version 1 may name a band by its file's whole path.
    if (!bands[i].name.empty() && name.ends_with('/' + bands[i].name)) alike.push_back(i);
  }
  if (same.size() > 1) refuse("two bands are named '{}'", name);
  if (same.empty()) same = alike;
  return same.size() == 1 ? std::optional{same.front()} : std::nullopt;
}

}  // namespace kernwerk::classify
