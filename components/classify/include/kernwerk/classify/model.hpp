#pragma once

/// @file
/// Labelled samples, and the models that are trained on them. All of this runs on the host.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kernwerk/classify/ground.hpp>
#include <kernwerk/error.hpp>

namespace kernwerk::classify {

/// The most bands in a model.
inline constexpr std::size_t max_bands = 1024;
/// The most classes in a model.
inline constexpr std::size_t max_classes = 254;

/// One band of a scene. Samples and models hold numbers as their file stores them. The physical value of such
/// a number is `number * scale + offset`.
struct Band {
  std::string name;        ///< Empty if nothing names it.
  std::size_t number = 0;  ///< From 1, among all the bands that it was picked from.
  double scale = 1;        ///< 1 and 0 where nothing declares them.
  double offset = 0;
  double least = 0;  ///< In a model, the range of its samples.
  double greatest = 0;
  std::string sensor;        ///< Such as "LT05", "LC08" or "S2"; empty if nothing tells.
  bool units_given = false;  ///< The user stated the scale or the offset, so no others are tried.
};

/// A range of values, with both ends included.
using Interval = std::array<double, 2>;

/// Which pixels were left out of training, so that a map can leave out the same kind.
struct Exclusions {
  std::optional<double> nodata;   ///< As the user gave it. NaN stands for "none".
  std::vector<double> overruled;  ///< The declared nodata values whose place it took.
  bool zero_is_data = false;      ///< In a model: a pixel that is 0 in every band is no fill.

  // Models get shared, so they name files without their folders.
  std::string mask;           ///< If the mask had a file of its own.
  std::string image;          ///< The first image, if that file lay beside it.
  std::size_t mask_band = 0;  ///< Of that file, or of the scene; 0 if there was no mask.
  std::string mask_name;      ///< Of that band of the scene.
  std::vector<Interval> clear;
  std::uint32_t mask_bits = 0;
  std::string mask_preset;
};

/// Red, green and blue.
using Colour = std::array<std::uint8_t, 3>;

/// A kind of cover, such as forest or water.
struct Class {
  std::int32_t code = 0;  ///< Its value in a map.
  std::string name;
  std::optional<Colour> colour;
};

/// The bands and classes of samples or of a model.
struct Schema {
  std::vector<Band> bands;
  std::vector<Class> classes;       ///< By rising code. Elsewhere, a class is an index into this.
  std::size_t bands_in_source = 0;  ///< How many there were to pick from.
  bool text_labels = false;         ///< The labels were names, and the codes were made up for them.
  Exclusions exclusions;
};

/// Pixels whose classes are known.
struct Samples {
  Schema schema;
  std::vector<double> values;  ///< A row of bands for each sample.
  std::vector<std::uint8_t> classes;
  std::vector<std::uint64_t> groups;  ///< The same number for the samples of one polygon. May be empty.
  Places places;
};

/// Maximum likelihood, minimum distance, spectral angle, k nearest neighbours, or a random forest.
enum class Method { ml, mindist, angle, knn, forest };

/// The name of each `Method`, in its order.
inline constexpr std::array<std::string_view, 5> method_names{"ml", "mindist", "angle", "knn", "forest"};

/// Options of `train`.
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
  bool standardise = false;  ///< mindist and knn: each band counts in units of its standard deviation.
};

/// A node of a decision tree. A tree is an array of these, with its root first and children after their
/// parents.
struct Node {
  static constexpr std::int32_t leaf = -1;

  std::int32_t band = leaf;
  float threshold = 0;
  std::uint32_t next =
      0;  ///< A leaf's class. Else the child for values up to the threshold; the other follows it.
};

/// A trained classifier. Give it to a `Classifier` to use it on a device.
struct Model {
  Schema schema;
  TrainOptions options;
  std::vector<double> means;        ///< A row of bands for each class.
  std::vector<double> covariances;  ///< ml: bands x bands for each class, regularised.
  std::vector<double> neighbours;   ///< knn: a row of bands for each sample.
  std::vector<std::uint8_t> neighbour_classes;
  std::vector<std::vector<Node>> trees;
  std::vector<std::uint64_t>
      seen;  ///< Files of version 1 have no `ground`, but a fingerprint of each polygon.
  Ground ground;
  /// mindist, angle and knn measure in (number - origin) * weight. Each has a value for every band, or is
  /// empty, which stands for origins of 0 and weights of 1.
  std::vector<double> origins, weights;
  std::vector<double> examples;  ///< Rows of bands: a few samples of each class, to compare scenes with.
};

/// Trains a model. The same samples and options give the same model, on any number of cores.
KERNWERK_API Model train(const Samples& samples, const TrainOptions& options = {});

/// The text of a model's file.
KERNWERK_API std::string to_json(const Model& model);
/// Reads the text of a model's file.
KERNWERK_API Model model_from_json(std::string_view text);

}  // namespace kernwerk::classify
