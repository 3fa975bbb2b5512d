#pragma once

// The parts of training, and the checks that let the rest of the library trust samples and models.

#include "compute/common.hpp"

namespace kernwerk::classify {

inline constexpr std::size_t max_tree_nodes = std::size_t{1} << 22;

void check(const Samples& samples);
void check(const Model& model);

std::vector<std::size_t> class_sizes(const Samples& samples);

/// Sets all that a model knows of its samples' numbers: the bands' ranges, the origins and weights, the
/// examples, and whether zeros are data. The samples need no classes.
void take_measure(const Samples& samples, Model& model);

/// Those samples, and only the classes that they have.
Samples subset(const Samples& samples, const std::vector<bool>& wanted);

std::vector<std::vector<Node>> grow_forest(const Samples& samples, const TrainOptions& options);

/// The fewest samples of a class that can be trained.
std::size_t samples_needed(const TrainOptions& options, std::size_t bands);

/// How many of the rows of bands are all zeros.
std::size_t count_zero_pixels(const Samples& samples);

/// The population standard deviation of each band, in stored numbers.
std::vector<double> deviations(const Samples& samples);

/// Of a model that has its means.
std::vector<double> covariances(const Samples& samples, const Model& model);

struct Gaussian {
  std::vector<double> factor;     ///< L, where L L' is the covariance; bands x bands.
  std::vector<double> whitening;  ///< The inverse of L.
  double log_determinant = 0;
};

/// Throws if the class's covariance is singular.
Gaussian factorise(const Model& model, std::size_t index);

/// The value that a chi-squared variable exceeds with that probability.
double chi_squared_limit(double probability, std::size_t degrees);

}  // namespace kernwerk::classify
