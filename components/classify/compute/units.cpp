#include "compute/units.hpp"

#include <algorithm>
#include <cmath>

#include "compute/likeness.hpp"

namespace kernwerk::classify {
namespace {

bool declares_units(const Band& band) { return band.scale != 1 || band.offset != 0 || band.units_given; }

/// A narrow range, such as 0 to 1, may have whole ends and fractions between them.
bool has_whole_numbers(const Band& trained) {
  return trained.least == std::floor(trained.least) && trained.greatest == std::floor(trained.greatest) &&
         trained.greatest - trained.least > 20;
}

/// Declarations are often rounded to floats.
Conversion conversion_between(const Band& given, const Band& trained) {
  const auto agree = [](double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(a); };
  return {agree(given.scale, trained.scale) ? 1 : given.scale / trained.scale,
          agree(given.offset, trained.offset) ? 0 : (given.offset - trained.offset) / trained.scale};
}

/// Up to 256 rows at even steps, without those that hold NaN.
std::vector<double> some_rows(std::span<const double> rows, std::size_t bands) {
  std::vector<std::size_t> complete;
  for (std::size_t first = 0; first < rows.size(); first += bands) {
    if (std::ranges::all_of(rows.subspan(first, bands), [](double value) { return std::isfinite(value); }))
      complete.push_back(first);
  }
  const std::size_t count = std::min<std::size_t>(complete.size(), 256);
  std::vector<double> some;
  for (std::size_t i = 0; i < count; ++i) {
    const auto row = rows.subspan(complete[i * complete.size() / count], bands);
    some.insert(some.end(), row.begin(), row.end());
  }
  return some;
}

}  // namespace

void check_units(const Band& band) {
  if (!std::isnormal(band.scale) || !std::isfinite(band.offset)) {
    refuse(
        "{} has the scale {} and the offset {}, which give no values; --scale and --offset can give others",
        describe(band), band.scale, band.offset);
  }
}

std::vector<double> measured(const Model& model, std::vector<double> rows) {
  const std::size_t bands = model.schema.bands.size();
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i] = (rows[i] - origin_of(model, i % bands)) * weight_of(model, i % bands);
  return rows;
}

bool changes_anything(const std::vector<Conversion>& conversions) {
  return std::ranges::count(conversions, Conversion{}) < std::ssize(conversions);
}

bool rounds(const Band& trained, const Conversion& conversion) {
  return conversion != Conversion{} && has_whole_numbers(trained);
}

void convert(const Model& model, const std::vector<Conversion>& conversions, std::span<double> rows) {
  for (std::size_t band = 0; band < conversions.size(); ++band) {
    if (conversions[band] == Conversion{}) continue;
    const bool whole = rounds(model.schema.bands[band], conversions[band]);
    for (std::size_t i = band; i < rows.size(); i += conversions.size()) {
      const double value = rows[i] * conversions[band].gain + conversions[band].bias;
      rows[i] = whole ? std::rint(value) : value;
    }
  }
}

std::vector<Reading> possible_readings(const std::vector<Band>& trained, const std::vector<Band>& given) {
  const bool scene_lacks =
      std::ranges::count_if(given, declares_units) < std::ranges::count_if(trained, declares_units);
  const char* unknown = scene_lacks ? "the input declares no units" : "the model's samples declared no units";
  const char* other = scene_lacks ? "the model's samples" : "the input";
  Reading declared, reflectance{{}, fmt::format("{}, and the numbers fit reflectance times 10000", unknown)},
      copied{{}, fmt::format("{}, and the numbers fit the scale and offset of {}", unknown, other)};
  bool samples_were_unscaled = false;
  for (std::size_t band = 0; band < given.size(); ++band) {
    Band scene = given[band], model = trained[band];
    declared.conversions.push_back(conversion_between(scene, model));
    const bool one_sided = declares_units(scene) != declares_units(model);
    samples_were_unscaled |= one_sided && scene.scale != 1 && !scene.units_given && has_whole_numbers(model);
    copied.conversions.push_back(one_sided && !scene.units_given ? Conversion{}
                                                                 : declared.conversions.back());
    if (one_sided) (declares_units(scene) ? model : scene).scale = 1e-4;
    reflectance.conversions.push_back(conversion_between(scene, model));
  }
  if (copied.conversions == declared.conversions) copied = declared;
  // A scene's declaration deserves the first try. One that is silent is most likely stored as the samples
  // were. Whole numbers are no scaled values, though Landsat's radiances may be of much the same size.
  std::vector<Reading> readings;
  for (const Reading& reading : scene_lacks             ? std::array{copied, declared, reflectance}
                                : samples_were_unscaled ? std::array{reflectance, copied, declared}
                                                        : std::array{declared, reflectance, copied}) {
    if (std::ranges::find(readings, reading.conversions, &Reading::conversions) == readings.end())
      readings.push_back(reading);
  }
  return readings;
}

Match match_units(const Model& model, const std::vector<Band>& given, const std::vector<Reading>& readings,
                  std::span<const double> rows) {
  const std::vector<double> some = some_rows(rows, given.size());
  Match best{readings.front()};
  double least_misfit = 0;
  for (const Reading& reading : readings) {
    if (some.empty()) break;
    std::vector<double> converted = some;
    convert(model, reading.conversions, converted);
    const Likeness likeness = compare_with_samples(model, given, converted);
    // An earlier reading is likelier, so a later one must fit far better.
    const bool better = likeness.objection.empty() == best.objection.empty()
                            ? likeness.misfit < least_misfit / 2
                            : likeness.objection.empty();
    if (&reading != readings.data() && !better) continue;
    best = {reading, likeness.objection};
    least_misfit = likeness.misfit;
  }
  return best;
}

void require_alike(const Match& match, bool accept_unlike, std::vector<std::string>& notices) {
  if (!match.objection.empty() && !accept_unlike) {
    refuse(
        "{}. If the units differ, give the input's with --scale and --offset (value = number * scale + "
        "offset). If the sensor differs, train on this one. --accept-unlike goes on regardless",
        match.objection);
  }
  if (!match.reading.assumption.empty()) notices.push_back(match.reading.assumption);
  if (!match.objection.empty()) notices.push_back(match.objection);
}

void adopt_units(const Model& model, std::vector<Band>& bands, std::span<double> rows, bool accept_unlike,
                 std::vector<std::string>& notices) {
  const Match match = match_units(model, bands, possible_readings(model.schema.bands, bands), rows);
  require_alike(match, accept_unlike, notices);
  convert(model, match.reading.conversions, rows);
  for (std::size_t band = 0; band < bands.size(); ++band) {
    bands[band].scale = model.schema.bands[band].scale;
    bands[band].offset = model.schema.bands[band].offset;
    bands[band].units_given = false;
  }
}

}  // namespace kernwerk::classify
