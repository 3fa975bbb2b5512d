// What a model notes about its samples' numbers, whatever its method.

#include <algorithm>
#include <cmath>

#include "compute/training.hpp"

namespace kernwerk::classify {
namespace {

void measure_ranges(std::vector<Band>& bands, std::span<const double> values) {
  constexpr double largest_value = 1e17;  // Its square still fits a float.
  for (std::size_t i = 0; i < values.size(); ++i) {
    Band& band = bands[i % bands.size()];
    if (!(std::abs(values[i]) <= largest_value)) {
      refuse("{} holds the value {}, and the limit is {}. If it marks missing data, say so with --nodata",
             describe(band), values[i], largest_value);
    }
    band.least = i < bands.size() ? values[i] : std::min(band.least, values[i]);
    band.greatest = i < bands.size() ? values[i] : std::max(band.greatest, values[i]);
  }
}

/// Distances and angles are those of the physical values. `ml` and `forest` need nothing for that, since
/// no scale or offset of a band changes their verdicts.
void choose_metric(const Samples& samples, Model& model) {
  const Method method = model.options.method;
  if (method == Method::ml || method == Method::forest) return;
  const std::vector<Band>& bands = model.schema.bands;
  if (model.options.standardise) {
    model.weights = deviations(samples);
    for (std::size_t i = 0; i < bands.size(); ++i)
      model.weights[i] = bands[i].least == bands[i].greatest ? 0 : 1 / model.weights[i];
    return;
  }
  // A factor that all bands share changes nothing, and leaving it out keeps whole numbers exact.
  for (const Band& band : bands) {
    model.weights.push_back(band.scale / bands.front().scale);
    model.origins.push_back(method == Method::angle ? -band.offset / band.scale : 0);
  }
  if (std::ranges::count(model.weights, 1.0) == std::ssize(bands)) model.weights.clear();
  if (std::ranges::count(model.origins, 0.0) == std::ssize(bands)) model.origins.clear();
}

/// A dozen samples of each class at even steps, or fewer where there are many classes or bands.
std::vector<double> pick_examples(const Samples& samples) {
  const std::size_t bands = samples.schema.bands.size(), count = samples.values.size() / bands;
  const std::vector<std::size_t> sizes = samples.classes.empty() ? std::vector{count} : class_sizes(samples);
  const std::size_t each = std::min<std::size_t>(12, 4096 / (sizes.size() * bands));
  std::vector<double> examples;
  std::vector<std::size_t> credit(sizes.size());
  for (std::size_t index = 0; index < sizes.size(); ++index) credit[index] = sizes[index] / 2;
  for (std::size_t sample = 0; sample < count; ++sample) {
    const std::size_t index = samples.classes.empty() ? 0 : samples.classes[sample];
    if ((credit[index] += std::min(each, sizes[index])) < sizes[index]) continue;
    credit[index] -= sizes[index];
    const auto row = std::span{samples.values}.subspan(sample * bands, bands);
    examples.insert(examples.end(), row.begin(), row.end());
  }
  return examples;
}

}  // namespace

std::size_t count_zero_pixels(const Samples& samples) {
  const std::size_t bands = samples.schema.bands.size();
  std::size_t count = 0;
  for (std::size_t first = 0; first < samples.values.size(); first += bands) {
    count += std::ranges::all_of(std::span{samples.values}.subspan(first, bands),
                                 [](double value) { return value == 0; });
  }
  return count;
}

std::vector<double> deviations(const Samples& samples) {
  const std::size_t bands = samples.schema.bands.size(), rows = samples.values.size() / bands;
  const auto count = static_cast<double>(rows);
  std::vector<double> means(bands), result(bands);
  for (std::size_t i = 0; i < samples.values.size(); ++i) means[i % bands] += samples.values[i] / count;
  for (std::size_t i = 0; i < samples.values.size(); ++i)
    result[i % bands] += std::pow(samples.values[i] - means[i % bands], 2);
  for (double& sum : result) sum = std::sqrt(sum / count);
  return result;
}

void take_measure(const Samples& samples, Model& model) {
  measure_ranges(model.schema.bands, samples.values);
  choose_metric(samples, model);
  model.examples = pick_examples(samples);
  // In indices and other signed bands, 0 is a value like any other.
  const auto is_signed = [](const Band& band) { return band.least < 0 && band.greatest > 0; };
  model.schema.exclusions.zero_is_data =
      count_zero_pixels(samples) > 0 || std::ranges::all_of(model.schema.bands, is_signed);
}

}  // namespace kernwerk::classify
