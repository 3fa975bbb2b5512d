#pragma once

// Labelled samples, and the models that are trained on them. All of this runs on the host.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kernwerk/error.hpp>

namespace kernwerk::classify {

inline constexpr std::size_t max_bands = 1024;
inline constexpr std::size_t max_classes = 254;

struct Band {
  std::string name;        ///< Empty if nothing names it.
  std::size_t number = 0;  ///< From 1, among all the bands that it was picked from.
  double scale = 1;        ///< As the file declares them. Stored values are classified, unscaled.
  double offset = 0;
  double least = 0;  ///< In a model, the range of its samples.
  double greatest = 0;
};

using Colour = std::array<std::uint8_t, 3>;

struct Class {
  std::int32_t code = 0;  ///< Its value in a map.
  std::string name;
  std::optional<Colour> colour;
};

/// What samples and models are about.
struct Schema {
  std::vector<Band> bands;
  std::vector<Class> classes;       ///< By rising code. Elsewhere, a class is an index into this.
  std::size_t bands_in_source = 0;  ///< How many there were to pick from.
  bool text_labels = false;         ///< The labels were names, and the codes were made up for them.
};

struct Samples {
  Schema schema;
  std::vector<double> values;  ///< A row of bands for each sample.
  std::vector<std::uint8_t> classes;
  std::vector<std::uint64_t> groups;  ///< The same number for the samples of one polygon. May be empty.
};

enum class Method { ml, mindist, angle, knn, forest };

inline constexpr std::array<std::string_view, 5> method_names{"ml", "mindist", "angle", "knn", "forest"};

struct TrainOptions {
  Method method = Method::ml;
  std::vector<double> priors;  ///< ml: a weight for each class; equal if empty.
  double regularisation = 0;   ///< ml: from 0 to 1, the share of the bands' pooled variances in a covariance.
  double reject = 0;           ///< ml: rejects pixels whose chi-squared probability is below this.
  std::size_t k = 5;           ///< knn: at most 100.
  std::size_t trees = 100;     ///< forest: at most 10,000.
  std::size_t max_depth = 0;   ///< forest: 0 for no limit.
  std::size_t min_leaf = 1;    ///< forest: the fewest samples in a leaf.
  std::uint64_t seed = 0;
};

/// A tree is an array of these, with its root first and children after their parents.
struct Node {
  static constexpr std::int32_t leaf = -1;

  std::int32_t band = leaf;
  float threshold = 0;
  std::uint32_t next =
      0;  ///< A leaf's class. Else the child for values up to the threshold; the other follows it.
};

struct Model {
  Schema schema;
  TrainOptions options;
  std::vector<double> means;        ///< A row of bands for each class.
  std::vector<double> covariances;  ///< ml: bands x bands for each class, regularised.
  std::vector<double> neighbours;   ///< knn: a row of bands for each sample.
  std::vector<std::uint8_t> neighbour_classes;
  std::vector<std::vector<Node>> trees;
  std::vector<std::uint64_t> seen;  ///< A fingerprint of each polygon that it was trained on, sorted.
};

/// The same samples and options give the same model, on any number of cores.
KERNWERK_API Model train(const Samples& samples, const TrainOptions& options = {});

KERNWERK_API std::string to_json(const Model& model);
KERNWERK_API Model model_from_json(std::string_view text);

}  // namespace kernwerk::classify
