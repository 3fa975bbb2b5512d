#include <algorithm>
#include <cmath>

#include "compute/ground.hpp"
#include "compute/training.hpp"
#include "compute/units.hpp"

namespace kernwerk::classify {
namespace {

bool all_finite(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

void check(const Schema& schema) {
  if (schema.bands.empty() || schema.bands.size() > max_bands) {
    refuse("there are {} bands; 1 to {} can be classified", schema.bands.size(), max_bands);
  }
  for (const Band& band : schema.bands) check_units(band);
  if (schema.classes.size() > max_classes) {
    refuse("there are {} classes; the limit is {}", schema.classes.size(), max_classes);
  }
  for (std::size_t index = 1; index < schema.classes.size(); ++index) {
    if (schema.classes[index - 1].code >= schema.classes[index].code)
      refuse("the classes' codes do not rise");
  }
}

void check(const TrainOptions& options, const Schema& schema) {
  const std::size_t classes = schema.classes.size();
  if (classes < 2) {
    refuse("at least two classes are needed, and there is {}",
           classes ? "only " + describe(schema.classes[0]) : "none");
  }
  if (static_cast<std::size_t>(options.method) >= method_names.size()) refuse("there is no such method");
  if (options.method == Method::angle && schema.bands.size() < 2) refuse("an angle needs at least two bands");
  if (!options.priors.empty() && options.priors.size() != classes) {
    refuse("there are {} priors for {} classes", options.priors.size(), classes);
  }
  for (const double prior : options.priors) {
    if (!(prior > 0 && std::isfinite(prior))) refuse("priors must be above 0, and one is {}", prior);
  }
  if (!(options.regularisation >= 0 && options.regularisation <= 1)) {
    refuse("the regularisation is {}; it must be from 0 to 1", options.regularisation);
  }
  if (!(options.reject >= 0 && options.reject < 1)) {
    refuse("the reject threshold is {}; it must be a probability below 1, such as 0.01", options.reject);
  }
  if (options.method != Method::ml &&
      (options.reject > 0 || options.regularisation > 0 || !options.priors.empty())) {
    refuse("only the method ml has priors, regularisation and a reject threshold");
  }
  if (options.standardise && options.method != Method::mindist && options.method != Method::knn)
    refuse("only the methods mindist and knn can standardise");
  if (options.k < 1 || options.k > 100) refuse("k is {}; it must be from 1 to 100", options.k);
  if (options.trees < 1 || options.trees > 10'000)
    refuse("a forest has 1 to 10000 trees, not {}", options.trees);
  if (options.min_leaf < 1) refuse("a leaf needs at least one sample");
}

void check_tree(const std::vector<Node>& tree, const Schema& schema) {
  if (tree.empty() || tree.size() > max_tree_nodes) {
    refuse("a tree has {} nodes, and may have 1 to {}; --min-leaf makes trees smaller", tree.size(),
           max_tree_nodes);
  }
  // Each split takes the next two nodes that have no parent yet.
  std::size_t unclaimed = 1;
  for (std::size_t index = 0; index < tree.size(); ++index) {
    const Node& node = tree[index];
    const bool sound = node.band == Node::leaf ? node.next < schema.classes.size()
                                               : static_cast<std::size_t>(node.band) < schema.bands.size() &&
                                                     std::isfinite(node.threshold) && node.next == unclaimed;
    if (!sound || index >= unclaimed) refuse("node {} of a tree is damaged", index);
    unclaimed += node.band == Node::leaf ? 0 : 2;
  }
  if (unclaimed != tree.size()) refuse("a tree is cut short");
}

std::vector<double> class_means(const Samples& samples) {
  const std::size_t bands = samples.schema.bands.size();
  const std::vector<std::size_t> sizes = class_sizes(samples);
  std::vector<double> means(sizes.size() * bands);
  for (std::size_t i = 0; i < samples.values.size(); ++i) {
    means[samples.classes[i / bands] * bands + i % bands] += samples.values[i];
  }
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    if (sizes[index] == 0) refuse("{} has no samples", describe(samples.schema.classes[index]));
    for (double& sum : std::span{means}.subspan(index * bands, bands))
      sum /= static_cast<double>(sizes[index]);
  }
  return means;
}

}  // namespace

void check(const Samples& samples) {
  check(samples.schema);
  const std::size_t count = samples.classes.size(), bands = samples.schema.bands.size();
  if (samples.values.size() != count * bands || (!samples.groups.empty() && samples.groups.size() != count)) {
    refuse("{} samples of {} bands do not go with {} values and {} groups", count, bands,
           samples.values.size(), samples.groups.size());
  }
  for (const std::uint8_t index : samples.classes) {
    if (index >= samples.schema.classes.size())
      refuse("a sample is of class index {}, which is not listed", index);
  }
  if (!all_finite(samples.values)) refuse("a sample holds NaN or an infinity");
}

void check(const Model& model) {
  check(model.schema);
  check(model.options, model.schema);
  const std::size_t bands = model.schema.bands.size(), classes = model.schema.classes.size();
  const auto check_size = [](const std::vector<double>& values, std::size_t size, const char* what) {
    if (values.size() != size || !all_finite(values)) refuse("the {} are not {} finite numbers", what, size);
  };
  check_size(model.means, classes * bands, "means");
  const Method method = model.options.method;
  if (!model.origins.empty()) check_size(model.origins, bands, "origins");
  if (!model.weights.empty()) check_size(model.weights, bands, "weights");
  if ((method == Method::ml || method == Method::forest) && model.origins.size() + model.weights.size() > 0)
    refuse("only the methods mindist, angle and knn have origins and weights");
  check_size(model.examples, divide_up(model.examples.size(), bands) * bands, "examples");
  const std::vector<double> means = measured(model, model.means);
  if (method == Method::ml) check_size(model.covariances, classes * bands * bands, "covariances");
  for (std::size_t index = 0; index < classes && method == Method::angle; ++index) {
    const auto mean = std::span{means}.subspan(index * bands, bands);
    if (std::ranges::all_of(mean, [](double value) { return value == 0; })) {
      refuse("the mean of {} is 0, which has no angle; use another --method",
             describe(model.schema.classes[index]));
    }
  }
  if (method == Method::knn) {
    const std::size_t count = model.neighbour_classes.size();
    check_size(model.neighbours, count * bands, "neighbours");
    if (count < model.options.k) refuse("k is {}, but there are only {} samples", model.options.k, count);
    if (std::ranges::max(model.neighbour_classes) >= classes) refuse("a neighbour is of no class");
  }
  if (method == Method::forest) {
    if (model.trees.size() != model.options.trees) {
      refuse("the forest has {} of its {} trees", model.trees.size(), model.options.trees);
    }
    for (const std::vector<Node>& tree : model.trees) check_tree(tree, model.schema);
  }
}

std::vector<std::size_t> class_sizes(const Samples& samples) {
  std::vector<std::size_t> sizes(samples.schema.classes.size());
  for (const std::uint8_t index : samples.classes) ++sizes[index];
  return sizes;
}

Model train(const Samples& samples, const TrainOptions& options) {
  check(samples);
  check(options, samples.schema);
  Model model{samples.schema, options};
  for (std::size_t i = 0; i < model.schema.bands.size(); ++i) {
    if (model.schema.bands[i].number == 0) model.schema.bands[i].number = i + 1;
  }
  take_measure(samples, model);
  model.means = class_means(samples);
  if (options.method == Method::ml) {
    model.covariances = covariances(samples, model);
    for (std::size_t index = 0; index < model.schema.classes.size(); ++index) factorise(model, index);
  } else if (options.method == Method::knn) {
    model.neighbours = samples.values;
    model.neighbour_classes = samples.classes;
  } else if (options.method == Method::forest) {
    model.trees = grow_forest(samples, options);
  }
  remember_training(samples, model);
  check(model);
  return model;
}

}  // namespace kernwerk::classify
