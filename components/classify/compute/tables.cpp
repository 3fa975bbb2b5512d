#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "compute/device_model.hpp"
#include "compute/training.hpp"
#include "compute/units.hpp"

namespace kernwerk::classify {
namespace {

std::uint32_t float_bits(double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); }

void pad_to_16_bytes(std::vector<std::uint32_t>& words) { words.resize(divide_up(words.size(), 4) * 4); }

double length_of(std::span<const double> values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

/// In roundings of a float, the error of a whitened difference z is at most `growth` |z| + `floor`.
struct ErrorBound {
  double growth = 0;
  double floor = 0;
};

/// Adds a class's shifts and triangle to both tables.
ErrorBound add_whitened(Tables& tables, const Gaussian& gaussian, std::span<const double> mean) {
  const std::size_t n = mean.size();
  std::vector<double> reach(n), spread(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    double shift = 0;
    for (std::size_t j = 0; j <= i; ++j) {
      const double weight = gaussian.whitening[i * n + j];
      shift -= weight * (mean[j] - tables.centre[j]);
      reach[i] += std::abs(weight * (mean[j] - tables.centre[j]));
      for (std::size_t k = 0; k <= j; ++k) spread[i * n + k] += std::abs(weight * gaussian.factor[j * n + k]);
    }
    reach[i] += std::abs(shift);
    tables.words.push_back(float_bits(shift));
  }
  bool fits = true;
  for (std::size_t i = 0; i < n; ++i) {
    for (const double weight : std::span{gaussian.whitening}.subspan(i * n, i + 1)) {
      tables.words.push_back(float_bits(weight));
      tables.exact.push_back(weight);
      fits &= std::abs(weight) < 1e18;
    }
  }
  const auto roundings = static_cast<double>(n + 3);
  return {roundings * length_of(spread), fits ? roundings * length_of(reach) : INFINITY};
}

Tables nearest_mean_tables(const Model& model) {
  const std::size_t n = model.schema.bands.size(), classes = model.schema.classes.size();
  const bool whiten = model.options.method == Method::ml, angle = model.options.method == Method::angle;
  Tables tables{{"pixels.clh", "nearest_mean.cl"},
                {{"WHITEN", whiten ? "1" : "0"}, {"ANGLE", angle ? "1" : "0"}},
                classes};
  tables.reject = model.options.reject > 0 ? chi_squared_limit(model.options.reject, n) : INFINITY;
  const std::vector<double> means = measured(model, model.means);
  tables.centre.resize(n);
  for (std::size_t i = 0; i < n * classes && !angle; ++i) {
    tables.centre[i % n] += means[i] / static_cast<double>(classes);
  }
  for (double& value : tables.centre) value = static_cast<float>(value);

  std::vector<Gaussian> gaussians;
  std::vector<double> offsets(classes);
  for (std::size_t index = 0; index < classes && whiten; ++index) {
    gaussians.push_back(factorise(model, index));
    const double prior = model.options.priors.empty() ? 1 : model.options.priors[index];
    offsets[index] = gaussians.back().log_determinant - 2 * std::log(prior);
  }
  const double lowest = std::ranges::min(offsets);

  ErrorBound worst;
  for (std::size_t index = 0; index < classes; ++index) {
    std::vector<double> mean(&means[index * n], &means[index * n] + n);
    const double divisor = angle ? length_of(mean) : 1;
    for (double& value : mean) value /= divisor;
    tables.words.push_back(float_bits(offsets[index] - lowest));
    tables.exact.push_back(offsets[index] - lowest);
    tables.exact.insert(tables.exact.end(), mean.begin(), mean.end());
    ErrorBound bound;
    if (whiten) {
      bound = add_whitened(tables, gaussians[index], mean);
    } else {
      for (std::size_t i = 0; i < n; ++i)
        tables.words.push_back(float_bits(mean[i] = tables.centre[i] - mean[i]));
      bound = {2, angle ? static_cast<double>(n + 12) : 2 * length_of(mean)};
    }
    pad_to_16_bytes(tables.words);
    worst = {std::max(worst.growth, bound.growth), std::max(worst.floor, bound.floor)};
  }

  // From z to |z|^2, for two scores. The constant stands for underflow.
  constexpr double rounding = 1.01 * 0x1p-24;
  const double growth = rounding * worst.growth, floor = rounding * worst.floor;
  tables.rounding = {
      static_cast<float>(4 * floor * floor + 1e-30), static_cast<float>(4 * floor),
      static_cast<float>(4 * growth * (1 + growth) + 2 * rounding * static_cast<double>(n + 3))};
  return tables;
}

Tables neighbour_tables(const Model& model) {
  const std::size_t n = model.schema.bands.size();
  Tables tables{{"pixels.clh", "neighbours.cl"},
                {{"K", std::to_string(model.options.k)}},
                model.neighbour_classes.size()};
  const std::vector<double> neighbours = measured(model, model.neighbours);
  for (std::size_t sample = 0; sample < tables.entries; ++sample) {
    for (std::size_t i = 0; i < n; ++i) tables.words.push_back(float_bits(neighbours[sample * n + i]));
    tables.words.push_back(model.neighbour_classes[sample]);
    pad_to_16_bytes(tables.words);
  }
  return tables;
}

/// The bits of an int that compares as the float does.
std::uint32_t ordered(float value) {
  const auto magnitude = std::bit_cast<std::uint32_t>(std::abs(value));
  return value < 0 ? 0 - magnitude : magnitude;
}

constexpr std::uint32_t first_leaf = 0x7fffff00;

void add_nodes(std::vector<std::uint32_t>& words, const std::vector<Node>& tree) {
  for (std::uint32_t index = 0; index < tree.size(); ++index) {
    const Node& node = tree[index];
    const bool leaf = node.band == Node::leaf;
    words.push_back(leaf ? first_leaf | node.next : ordered(node.threshold));
    words.push_back(leaf ? index << 10 : node.next << 10 | static_cast<std::uint32_t>(node.band));
  }
}

void add_sweep(std::vector<std::uint32_t>& words, const std::vector<Node>& tree) {
  std::vector<std::uint32_t> leftmost(tree.size());
  for (auto index = static_cast<std::uint32_t>(tree.size()); index-- > 0;) {
    const Node& node = tree[index];
    leftmost[index] = node.band == Node::leaf ? index << 8 | node.next : leftmost[node.next];
  }
  if (tree.size() == 1) words.insert(words.end(), {0, first_leaf, leftmost[0], leftmost[0]});
  for (const Node& node : tree) {
    if (node.band == Node::leaf) continue;
    words.insert(words.end(), {static_cast<std::uint32_t>(node.band), ordered(node.threshold),
                               leftmost[node.next], leftmost[node.next + 1]});
  }
}

Tables forest_tables(const Model& model, const SharedDevice& shared_device) {
  const std::size_t classes = model.schema.classes.size();
  std::size_t splits = 0;
  for (const std::vector<Node>& tree : model.trees) splits += tree.size() / 2;
  // A sweep costs a step for each split and class, shared by a register's lanes; a walk, about the same in
  // any tree.
  const std::size_t lanes =
      std::max<std::size_t>(shared_device.context.device().properties().float_vector_width, 4);
  const bool sweep = shared_device.shape.cpu && splits / model.trees.size() + classes <= 14 * lanes;
  Tables tables{{"pixels.clh", "forest.clh", shared_device.shape.cpu ? "forest_cpu.cl" : "forest_gpu.cl"},
                {{"SWEEP", sweep ? "1" : "0"}, {"CLASSES", std::to_string(divide_up(classes, 8) * 8)}},
                model.trees.size()};
  tables.roots = {0};
  for (const std::vector<Node>& tree : model.trees) {
    (sweep ? add_sweep : add_nodes)(tables.words, tree);
    tables.roots.push_back(static_cast<std::uint32_t>(tables.words.size() / (sweep ? 4 : 2)));
  }
  return tables;
}

}  // namespace

Tables tables_of(const Model& model, const SharedDevice& shared_device) {
  check(model);
  if (model.options.method == Method::knn) return neighbour_tables(model);
  if (model.options.method == Method::forest) return forest_tables(model, shared_device);
  return nearest_mean_tables(model);
}

}  // namespace kernwerk::classify
