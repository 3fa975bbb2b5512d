// Tells other units from another season. Being unlike the samples is not enough, for clouds and dry grass
// are that too. It takes one of two signs: numbers of another size, or an offset that all bands share.

#include "compute/likeness.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kernwerk::classify {
namespace {

double quantile(std::vector<double> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

std::vector<double> values_of_band(std::span<const double> rows, std::size_t bands, std::size_t band) {
  std::vector<double> values;
  for (std::size_t i = band; i < rows.size(); i += bands) values.push_back(rows[i]);
  return values;
}

std::vector<double> magnitudes(std::vector<double> values) {
  for (double& value : values) value = std::abs(value);
  return values;
}

/// One band of the pixels, beside the same band of the model.
struct BandComparison {
  BandComparison(const Model& model, std::span<const double> rows, std::size_t band)
      : index{band}, trained{&model.schema.bands[band]} {
    const std::size_t bands = model.schema.bands.size();
    pixels = values_of_band(rows, bands, band);
    low = quantile(pixels, 0.02);
    high = quantile(pixels, 0.98);
    means = values_of_band(model.means, bands, band);
    known = values_of_band(model.examples, bands, band);
    known.insert(known.end(), means.begin(), means.end());
    spread = std::max(std::ranges::max(means) - std::ranges::min(means),
                      (trained->greatest - trained->least) / 20);
    level = quantile(magnitudes(means), 0.5);
  }

  bool is_outside() const { return low > trained->greatest || high < trained->least; }

  /// Even the darkest pixels are above the samples and most are twice as bright as any class, or even the
  /// brightest are far darker than all classes.
  bool is_far() const {
    const auto [dimmest, brightest] = std::ranges::minmax(magnitudes(means));
    // A few clouds among the samples stretch their range, but not that of most examples.
    const double top = known.size() > means.size() ? quantile(known, 0.95) : trained->greatest;
    return (low > top && quantile(pixels, 0.5) > 2 * brightest) ||
           (is_outside() && std::max(-low, high) < dimmest / 2.5);
  }

  /// No ground explains this, even in a single band.
  bool is_of_another_order() const {
    const double largest = std::max(-trained->least, trained->greatest);
    const std::vector<double> sizes = magnitudes(pixels);
    return quantile(sizes, 0.02) > 20 * largest ||
           (is_outside() && low < high && quantile(sizes, 0.98) < largest / 1000);
  }

  /// About the number that a reflectance of 1 would have: in fractions, in bytes, in ten thousandths, or in
  /// Landsat's 16 bits.
  double full_scale() const { return level < 2 ? 1 : level < 256 ? 500 : level < 6000 ? 10'000 : 40'000; }

  std::size_t index;
  const Band* trained;
  std::vector<double> pixels, means;
  std::vector<double> known;  ///< The examples and the means.
  double low = 0, high = 0;   ///< Of all but the most extreme pixels.
  double spread = 0;          ///< Of the classes.
  double level = 0;
};

using Comparisons = std::vector<BandComparison>;

/// For each pixel less `offset` and over `factor`, the distance to the nearest known one.
std::vector<double> distances_to_known(const Comparisons& bands, double offset, double factor = 1) {
  std::vector<double> nearest, sums(bands.front().known.size());
  for (std::size_t pixel = 0; pixel < bands.front().pixels.size(); ++pixel) {
    std::ranges::fill(sums, 0);
    for (const BandComparison& band : bands) {
      const double value = (band.pixels[pixel] - offset) / factor, weight = 1 / band.spread;
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += std::abs(value - band.known[i]) * weight;
    }
    nearest.push_back(std::ranges::min(sums) / static_cast<double>(bands.size()));
  }
  return nearest;
}

Comparisons at_most_16(const Comparisons& bands) {
  Comparisons some;
  for (std::size_t i = 0; i < bands.size(); i += divide_up(bands.size(), 16)) some.push_back(bands[i]);
  return some;
}

template <class Get>
double median_over(const Comparisons& bands, const Get& get) {
  std::vector<double> values(bands.size());
  std::ranges::transform(bands, values.begin(), get);
  return quantile(values, 0.5);
}

/// The number that all bands are evidently too high by; else 0.
double shared_offset(Comparisons bands) {
  // Heights and indices beside the reflectances have no part in such an offset.
  const double full_scale = median_over(bands, [](const BandComparison& band) { return band.full_scale(); });
  std::erase_if(bands, [&](const BandComparison& band) {
    return band.level < full_scale / 300 || band.level > 2 * full_scale;
  });
  bands = at_most_16(bands);
  if (bands.size() < 3 || bands.front().pixels.size() < 10) return 0;
  const std::vector<double> distances = distances_to_known(bands, 0);
  const double misfit = quantile(distances, 0.5);
  if (misfit < 0.1) return 0;

  std::vector<double> offsets{
      median_over(bands, [](const BandComparison& band) { return quantile(band.pixels, 0.5) - band.level; })};
  for (int step = -10; step <= 10; ++step) offsets.push_back(step * full_scale / 50);
  double offset = 0, least_misfit = misfit;
  for (const double tried : offsets) {
    const double shifted = quantile(distances_to_known(bands, tried), 0.5);
    if (shifted >= least_misfit) continue;
    offset = tried;
    least_misfit = shifted;
  }
  // Haze shifts a scene too, but by less. Clouds shift it more, but leave some pixels dark, and as they were.
  const double darkest_rose_by =
      median_over(bands, [](const BandComparison& band) { return band.low - band.trained->least; });
  const bool evident = std::abs(offset) >= 0.07 * full_scale && misfit >= 2 * least_misfit &&
                       quantile(distances, 0.05) > least_misfit &&
                       (offset < 0 || darkest_rose_by > 0.6 * offset);
  return evident ? offset : 0;
}

/// Clouds among the samples reach so far that a scene of ten times the numbers can lie within their range.
bool is_ten_times_too_high(const Comparisons& bands) {
  if (bands.size() < 3 || bands.front().pixels.size() < 10) return false;
  const auto above_most_classes = [](const BandComparison& band) { return band.low > band.level; };
  return std::ranges::all_of(bands, above_most_classes) &&
         quantile(distances_to_known(bands, 0), 0.05) > 10 * quantile(distances_to_known(bands, 0, 10), 0.5);
}

/// In the physical values of the model's samples.
std::string describe_ranges(const Comparisons& bands, const std::vector<Band>& given) {
  std::string text;
  constexpr std::size_t most = 8;
  for (const BandComparison& band : std::span{bands}.first(std::min(bands.size(), most))) {
    const auto value = [&](double number) { return number * band.trained->scale + band.trained->offset; };
    text += fmt::format("{}{} is {:.5g} to {:.5g}, and was {:.5g} to {:.5g}", text.empty() ? "" : "; ",
                        describe(given[band.index]), value(band.low), value(band.high),
                        value(band.trained->least), value(band.trained->greatest));
  }
  return bands.size() > most ? fmt::format("{}; and {} more bands", text, bands.size() - most) : text;
}

}  // namespace

Likeness compare_with_samples(const Model& model, const std::vector<Band>& given,
                              std::span<const double> rows) {
  Comparisons bands, far, of_another_order;
  for (std::size_t index = 0; index < given.size(); ++index) {
    const BandComparison band{model, rows, index};
    if (band.trained->least == band.trained->greatest) continue;
    bands.push_back(band);
    if (band.is_far()) far.push_back(band);
    if (band.is_of_another_order()) of_another_order.push_back(band);
  }
  if (bands.empty()) return {};
  Likeness likeness{quantile(distances_to_known(at_most_16(bands), 0), 0.5)};
  constexpr std::string_view unlike = "the input is unlike what the model was trained on";
  if (const bool most_are_far = 4 * far.size() >= 3 * bands.size();
      most_are_far || !of_another_order.empty()) {
    likeness.objection =
        fmt::format("{}: {}", unlike, describe_ranges(most_are_far ? far : of_another_order, given));
  } else if (is_ten_times_too_high(at_most_16(bands))) {
    likeness.objection = fmt::format("{}: {}", unlike, describe_ranges(bands, given));
  } else if (const double offset = shared_offset(bands); offset != 0) {
    likeness.objection = fmt::format("{}, with values about {:.4g} too {}: {}", unlike,
                                     std::abs(offset * bands.front().trained->scale),
                                     offset > 0 ? "high" : "low", describe_ranges(bands, given));
  }
  return likeness;
}

}  // namespace kernwerk::classify
