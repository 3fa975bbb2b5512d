#pragma once

// The parts of training, and the checks that let the rest of the library trust samples and models.

#include "compute/common.hpp"

namespace kernwerk::classify {

inline constexpr std::size_t max_tree_nodes = std::size_t{1} << 22;

void check(const Samples& samples);
void check(const Model& model);

std::vector<std::size_t> class_sizes(const Samples& samples);

/// Sets each band's least and greatest value from rows of bands.
void measure_ranges(std::vector<Band>& bands, std::span<const double> values);

/// For each sample, a fingerprint of its whole group. Samples without groups count as one.
std::vector<std::uint64_t> fingerprints(const Samples& samples);

/// Those samples, and only the classes that they have.
Samples subset(const Samples& samples, const std::vector<bool>& wanted);

std::vector<std::vector<Node>> grow_forest(const Samples& samples, const TrainOptions& options);

/// The fewest samples of a class that can be trained.
std::size_t samples_needed(const TrainOptions& options, std::size_t bands);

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
