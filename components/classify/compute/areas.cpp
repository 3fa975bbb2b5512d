#include <algorithm>
#include <cmath>
#include <numeric>

#include <kernwerk/classify/areas.hpp>

#include "compute/common.hpp"

namespace kernwerk::classify {
namespace {

Estimate with_interval(double value, double variance) {
  return {value, std::isnan(value) ? value : 1.96 * std::sqrt(variance)};
}

/// The share of a stratum that truly is of one class.
struct StratumShare {
  double value = 0, variance = 0;
};

StratumShare stratum_share(std::size_t hits, std::size_t points) {
  if (points == 0) return {};
  const double value = static_cast<double>(hits) / static_cast<double>(points);
  // One point says nothing of the spread, so it gets the largest that a share can have.
  return {value, points == 1 ? 0.25 : value * (1 - value) / static_cast<double>(points - 1)};
}

/// The points in each stratum.
std::vector<std::size_t> stratum_sizes(Assessment& counts, const std::vector<double>& weights) {
  std::vector<std::size_t> points(weights.size());
  for (std::size_t stratum = 0; stratum < points.size(); ++stratum) {
    for (const std::vector<std::size_t>& row : counts.confusion) points[stratum] += row[stratum];
    const std::string name =
        stratum < counts.classes.size() ? describe(counts.classes[stratum]) : "the unclassified part";
    if (points[stratum] > 0 && weights[stratum] == 0) refuse("{} has points, but no area", name);
    if (points[stratum] == 0 && weights[stratum] > 0) {
      refuse(
          "no labelled point lies in {}, which is {:.3g}% of the map, so its true classes cannot be "
          "estimated. "
          "Label points in every class of the map, as 'sample' draws them",
          name, 100 * weights[stratum]);
    }
    if (points[stratum] == 1)
      counts.notices.push_back(name +
                               " has only one labelled point, so the intervals allow for the worst there");
  }
  return points;
}

}  // namespace

AreaEstimates estimate_areas(const Assessment& counts, const std::vector<double>& mapped_hectares) {
  const std::size_t classes = counts.classes.size(), strata = classes + 1;
  if (mapped_hectares.size() != strata || counts.confusion.size() != classes ||
      std::ranges::any_of(counts.confusion, [&](const auto& row) { return row.size() != strata; })) {
    refuse("{} classes need {} mapped areas, and a confusion matrix of {} by {}", classes, strata, classes,
           strata);
  }
  const double total = std::accumulate(mapped_hectares.begin(), mapped_hectares.end(), 0.0);
  if (!(total > 0 && std::isfinite(total)) || std::ranges::min(mapped_hectares) < 0)
    refuse("the mapped areas must be finite, none below 0 and not all 0");
  std::vector<double> weights = mapped_hectares;
  for (double& weight : weights) weight /= total;

  AreaEstimates result{counts};
  const std::vector<std::size_t> points = stratum_sizes(result.counts, weights);
  double correct = 0, correct_variance = 0;
  for (std::size_t index = 0; index < classes; ++index) {
    std::vector<double>& row = result.proportions.emplace_back();
    double found_variance = 0, omitted_variance = 0;
    for (std::size_t stratum = 0; stratum < strata; ++stratum) {
      const StratumShare part = stratum_share(counts.confusion[index][stratum], points[stratum]);
      row.push_back(weights[stratum] * part.value);
      (stratum == index ? found_variance : omitted_variance) += std::pow(weights[stratum], 2) * part.variance;
    }
    // The paper's equations 9 and 10 give the share, 7 the producer's variance, 6 the user's, 5 the overall.
    const Estimate area =
        with_interval(std::accumulate(row.begin(), row.end(), 0.0), found_variance + omitted_variance);
    const double producers = row[index] / area.value;
    const double producers_variance =
        (std::pow(1 - producers, 2) * found_variance + std::pow(producers, 2) * omitted_variance) /
        std::pow(area.value, 2);
    result.classes.push_back(
        {.mapped_hectares = mapped_hectares[index],
         .hectares = {total * area.value, total * area.margin},
         .share = area,
         .producers = with_interval(producers, producers_variance),
         .users = with_interval(row[index] / weights[index], found_variance / std::pow(weights[index], 2))});
    correct += row[index];
    correct_variance += found_variance;
  }
  result.overall = with_interval(correct, correct_variance);
  return result;
}

}  // namespace kernwerk::classify
