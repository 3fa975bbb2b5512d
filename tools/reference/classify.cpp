#include "reference/classify.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace kernwerk::classify {
namespace {

using Vector = std::vector<double>;

double squared_distance(const double* a, const double* b, std::size_t n) {
  double sum = 0;
  for (std::size_t i = 0; i < n; ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

struct Statistics {
  Vector mean, inverse;
  double log_determinant = 0;
};

Statistics statistics_of(const Samples& samples, std::size_t index) {
  const std::size_t n = samples.schema.bands.size();
  const auto count = static_cast<double>(std::count(samples.classes.begin(), samples.classes.end(), index));
  Statistics s{Vector(n), Vector(n * n)};
  for (std::size_t i = 0; i < samples.values.size(); ++i)
    s.mean[i % n] += samples.classes[i / n] == index ? samples.values[i] : 0;
  for (double& sum : s.mean) sum /= count;
  Vector& a = s.inverse;
  for (std::size_t i = 0; i < samples.values.size(); ++i) {
    for (std::size_t j = 0; j < n && samples.classes[i / n] == index; ++j) {
      a[i % n * n + j] +=
          (samples.values[i] - s.mean[i % n]) * (samples.values[i / n * n + j] - s.mean[j]) / (count - 1);
    }
  }
  // Gauss and Jordan, in place.
  for (std::size_t p = 0; p < n; ++p) {
    const double pivot = std::exchange(a[p * n + p], 1);
    s.log_determinant += std::log(pivot);
    for (std::size_t j = 0; j < n; ++j) a[p * n + j] /= pivot;
    for (std::size_t i = 0; i < n; ++i) {
      const double factor = i == p ? 0 : std::exchange(a[i * n + p], 0);
      for (std::size_t j = 0; j < n; ++j) a[i * n + j] -= factor * a[p * n + j];
    }
  }
  return s;
}

double distance_to(const Statistics& s, const double* x, Method method) {
  const std::size_t n = s.mean.size();
  if (method == Method::mindist) return std::sqrt(squared_distance(x, s.mean.data(), n));
  double form = 0, dot = 0, xx = 0, mm = 0;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j)
      form += (x[i] - s.mean[i]) * s.inverse[i * n + j] * (x[j] - s.mean[j]);
    dot += x[i] * s.mean[i];
    xx += x[i] * x[i];
    mm += s.mean[i] * s.mean[i];
  }
  return method == Method::ml ? form : 2 * std::sin(std::acos(std::min(dot / std::sqrt(xx * mm), 1.0)) / 2);
}

Vector votes_for(const Samples& samples, const Model& model, const double* x) {
  const std::size_t n = samples.schema.bands.size();
  Vector votes(samples.schema.classes.size());
  for (const auto& tree : model.trees) {
    const Node* node = tree.data();
    while (node->band >= 0) node = &tree[node->next + (static_cast<float>(x[node->band]) > node->threshold)];
    ++votes[node->next];
  }
  if (!model.trees.empty()) return votes;
  std::vector<std::pair<double, std::size_t>> order(samples.classes.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    order[i] = {squared_distance(x, &samples.values[i * n], n), i};
  std::sort(order.begin(), order.end());
  for (std::size_t i = 0; i < model.options.k; ++i) ++votes[samples.classes[order[i].second]];
  return votes;
}

}  // namespace

Samples random_samples(std::size_t count, std::size_t bands, std::size_t classes, std::uint32_t seed,
                       double noise) {
  std::mt19937 engine{seed};
  std::normal_distribution<double> normal;
  Samples samples{{std::vector<Band>(bands)}};
  for (std::size_t index = 0; index < classes; ++index)
    samples.schema.classes.push_back({static_cast<int>(index) + 1});
  for (std::size_t sample = 0; sample < count; ++sample) {
    const std::size_t index = sample / 10 % classes;
    const double shared = 12 * normal(engine);
    for (std::size_t band = 0; band < bands; ++band) {
      const double mean = 120 + 25 * std::sin(static_cast<double>((index + 1) * (band + 2)));
      samples.values.push_back(std::clamp(
          std::round(mean + shared + static_cast<double>(5 + index % 5) * normal(engine)), 1.0, 250.0));
    }
    samples.classes.push_back(
        static_cast<std::uint8_t>(std::bernoulli_distribution{noise}(engine) ? engine() % classes : index));
    samples.groups.push_back(sample / 10);
  }
  return samples;
}

Verdicts reference_verdicts(const Samples& samples, const Model& model, const Vector& pixels, double reject) {
  const TrainOptions& options = model.options;
  const bool voting = options.method == Method::knn || options.method == Method::forest;
  std::vector<Statistics> statistics(voting ? 0 : samples.schema.classes.size());
  for (std::size_t index = 0; index < statistics.size(); ++index)
    statistics[index] = statistics_of(samples, index);
  Verdicts verdicts;
  for (const double* x = pixels.data(); x != pixels.data() + pixels.size();
       x += samples.schema.bands.size()) {
    Vector merits = voting ? votes_for(samples, model, x) : Vector{};
    for (const Statistics& s : statistics) {
      const double prior = options.priors.empty() ? 1 : options.priors[merits.size()];
      merits.push_back((options.method == Method::ml ? 2 * std::log(prior) - s.log_determinant : 0) -
                       distance_to(s, x, options.method));
    }
    const auto winner =
        static_cast<std::size_t>(std::max_element(merits.begin(), merits.end()) - merits.begin());
    double total = 0, second = -HUGE_VAL;
    for (std::size_t index = 0; index < merits.size(); ++index) {
      total += voting ? merits[index] : std::exp((merits[index] - merits[winner]) / 2);
      if (index != winner) second = std::max(second, merits[index]);
    }
    const double share = voting                         ? merits[winner] / total
                         : options.method == Method::ml ? 1 / total
                                                        : 1 - merits[winner] / second;
    const bool rejected = options.reject > 0 && distance_to(statistics[winner], x, options.method) > reject;
    verdicts.classes.push_back(rejected ? unclassified : static_cast<std::uint8_t>(winner));
    verdicts.confidences.push_back(rejected ? 0 : 100 * share);
  }
  return verdicts;
}

std::vector<std::uint8_t> reference_majority(const std::vector<std::uint8_t>& map, int width, int side) {
  std::vector<std::uint8_t> filtered = map;
  const int size = static_cast<int>(map.size());
  for (int pixel = 0; pixel < size; ++pixel) {
    std::array<int, 256> votes{};
    for (int offset = 0; offset < side * side; ++offset) {
      const int x = pixel % width + offset % side - side / 2, y = pixel / width + offset / side - side / 2;
      if (x >= 0 && x < width && y >= 0 && y < size / width) ++votes[*(map.begin() + y * width + x)];
    }
    const int* most = std::max_element(votes.begin(), votes.begin() + unclassified);
    std::uint8_t& own = *(filtered.begin() + pixel);
    if (own < unclassified && votes[own] < *most) own = static_cast<std::uint8_t>(most - votes.data());
  }
  return filtered;
}

Vector reference_centres(const Vector& pixels, std::size_t bands, Vector centres) {
  for (Vector before; before != centres;) {
    before = centres;
    Vector sums(centres.size()), counts(centres.size());
    for (std::size_t pixel = 0; pixel < pixels.size(); pixel += bands) {
      const auto distance = [&](std::size_t centre) {
        return squared_distance(&pixels[pixel], &centres[centre], bands);
      };
      std::size_t nearest = 0;
      for (std::size_t centre = 0; centre < centres.size(); centre += bands)
        nearest = distance(centre) < distance(nearest) ? centre : nearest;
      for (std::size_t band = 0; band < bands; ++band) {
        sums[nearest + band] += pixels[pixel + band];
        ++counts[nearest + band];
      }
    }
    for (std::size_t i = 0; i < centres.size(); ++i)
      centres[i] = counts[i] > 0 ? sums[i] / counts[i] : centres[i];
  }
  return centres;
}

}  // namespace kernwerk::classify
