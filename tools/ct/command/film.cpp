// Bone adds a few percent to the integral through a trunk, far less than the trunk's thickness varies. So, as
// in digital radiography, the broad shading is weakened first, and the greys then go where most of the body
// lies.

#include "film.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace kernwerk::ct {
namespace {

constexpr float shading_removed = 0.7f;
constexpr float least_weight = 0.02f;
constexpr double shading_radius = 0.04;  // Of the image's longer side.

constexpr std::size_t bins = 512;
constexpr double narrow_spread = 0.012, wide_spread = 0.1;  // Of the histogram's range.
constexpr double narrow_share = 0.4;
constexpr double darkening = 1.15;  // An exponent, which leaves the brightest greys to bone.

/// Replaces each value by the sum of those within `radius` rows of it.
void sum_down_columns(std::vector<float>& values, std::size_t width, std::size_t radius) {
  const std::size_t height = values.size() / width;
  const std::vector<float> source = values;
  std::vector<double> sums(width);
  for (std::size_t row = 0; row < height + radius; ++row) {
    for (std::size_t column = 0; column < width; ++column) {
      if (row < height) sums[column] += source[row * width + column];
      if (row > 2 * radius) sums[column] -= source[(row - 2 * radius - 1) * width + column];
      if (row >= radius) values[(row - radius) * width + column] = static_cast<float>(sums[column]);
    }
  }
}

void sum_along_rows(std::vector<float>& values, std::size_t width, std::size_t radius) {
  std::vector<double> sums(width + 1);
  for (std::size_t first = 0; first < values.size(); first += width) {
    float* row = &values[first];
    for (std::size_t n = 0; n < width; ++n) sums[n + 1] = sums[n] + row[n];
    for (std::size_t n = 0; n < width; ++n)
      row[n] = static_cast<float>(sums[std::min(n + radius + 1, width)] - sums[n - std::min(n, radius)]);
  }
}

/// Two boxes make a tent. The weights do not add up to 1.
std::vector<float> blurred(std::vector<float> values, std::size_t width, std::size_t radius) {
  for (int box = 0; box < 2; ++box) {
    sum_along_rows(values, width, radius);
    sum_down_columns(values, width, radius);
  }
  return values;
}

/// Averages over a voxel's shadow, whose edges the contrast would otherwise bring out.
std::vector<float> without_voxel_edges(std::span<const float> image, std::size_t width, double voxel_pixels) {
  std::vector<float> values(image.begin(), image.end());
  // A phantom of a few large voxels keeps its edges.
  const auto longer_side = static_cast<double>(std::max(width, image.size() / width));
  const auto radius = static_cast<std::size_t>(std::min(voxel_pixels / 2, longer_side / 200));
  if (radius == 0) return values;
  std::vector<float> counts(image.size(), 1);
  for (std::vector<float>* sums : {&values, &counts}) {
    sum_along_rows(*sums, width, radius);
    sum_down_columns(*sums, width, radius);
  }
  std::ranges::transform(values, counts, values.begin(), std::divides{});
  return values;
}

/// The mean that weights each value by itself, so that empty pixels do not count. It is 0 for an empty image.
double typical_value(std::span<const float> image) {
  double sum = 0, squares = 0;
  for (const double value : image) {
    sum += std::max(value, 0.0);
    squares += value * std::max(value, 0.0);
  }
  return sum > 0 ? squares / sum : 0;
}

/// The shading is the mean of the body around a pixel. If thin parts counted fully, such as where rays leave
/// through the end of the scan, the body would get a bright rim.
std::vector<float> without_shading(std::vector<float> values, std::size_t width, double typical) {
  const std::size_t longer_side = std::max(width, values.size() / width);
  const auto radius =
      static_cast<std::size_t>(std::lround(shading_radius * static_cast<double>(longer_side)));
  std::vector<float> body(values.size()), weighted(values.size());
  for (std::size_t n = 0; n < values.size(); ++n) {
    values[n] = static_cast<float>(std::max(values[n] / typical, 0.0));
    const float squared = std::min(values[n] * values[n], 1.0f);
    body[n] = std::max(squared * squared * squared, least_weight * std::min(values[n], 1.0f));
    weighted[n] = body[n] * values[n];
  }
  body = blurred(std::move(body), width, radius);
  weighted = blurred(std::move(weighted), width, radius);
  for (std::size_t n = 0; n < values.size(); ++n) {
    if (values[n] == 0 || !(body[n] > 0)) continue;
    // Far below the shading, a value falls towards 0 without reaching it, so thin parts keep their detail.
    const float shading = std::max(weighted[n] / body[n], 1e-6f), ratio = values[n] / shading;
    values[n] = ratio >= 1 ? values[n] - shading_removed * shading
                           : shading * (1 - shading_removed) * std::pow(ratio, 1 / (1 - shading_removed));
  }
  return values;
}

/// The grey at each edge of the bins. Its slope is the histogram, smoothed so that no noise is stretched.
std::array<double, bins + 1> tone_curve(const std::array<double, bins>& histogram) {
  const auto bell = [](double distance, double spread) {
    return std::exp(-0.5 * distance * distance / (spread * spread)) / spread;
  };
  std::array<double, bins> smoothing{};
  for (std::size_t n = 0; n < bins; ++n) {
    const double distance = static_cast<double>(n) / bins;
    smoothing[n] = std::lerp(bell(distance, wide_spread), bell(distance, narrow_spread), narrow_share);
  }
  std::array<double, bins + 1> curve{};
  for (std::size_t n = 0; n < bins; ++n) {
    curve[n + 1] = curve[n];
    for (std::size_t m = 0; m < bins; ++m) curve[n + 1] += histogram[m] * smoothing[n > m ? n - m : m - n];
  }
  const double total = curve.back();
  for (double& grey : curve) grey = std::pow(grey / total, darkening);
  return curve;
}

}  // namespace

std::vector<float> as_film(std::span<const float> image, std::size_t width, double voxel_pixels) {
  const double typical = typical_value(image);
  if (!(typical > 0 && std::isfinite(typical))) return std::vector<float>(image.size());
  std::vector<float> values =
      without_shading(without_voxel_edges(image, width, voxel_pixels), width, typical);

  // From here a value is a place in the histogram, where even metal has one.
  const auto middle = static_cast<float>(typical_value(values));
  const auto bin_of = [](float place) { return std::min(static_cast<std::size_t>(place), bins - 1); };
  std::array<double, bins> histogram{};
  for (float& value : values) {
    value = bins * value / (value + middle);
    histogram[bin_of(value)] +=
        value;  // The thin edges of the body count for little, and the air for nothing.
  }
  const auto curve = tone_curve(histogram);
  for (float& value : values) {
    const std::size_t bin = bin_of(value);
    value =
        static_cast<float>(curve[bin] + (curve[bin + 1] - curve[bin]) * (value - static_cast<float>(bin)));
  }
  return values;
}

}  // namespace kernwerk::ct
