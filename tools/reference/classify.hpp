#pragma once

// Classifiers written straight from their definitions, in doubles.

#include <kernwerk/classify/classifier.hpp>

namespace kernwerk::classify {

/// Overlapping classes of whole numbers from 1 to 250, in groups of 10. `noise` is the share of wrong labels.
Samples random_samples(std::size_t count, std::size_t bands, std::size_t classes, std::uint32_t seed,
                       double noise = 0);

struct Verdicts {
  std::vector<std::uint8_t> classes;
  std::vector<double> confidences;  ///< In percent.
};

/// From the samples, but for a forest's trees. `reject` is a squared Mahalanobis distance.
Verdicts reference_verdicts(const Samples& samples, const Model& model, const std::vector<double>& pixels,
                            double reject);

std::vector<std::uint8_t> reference_majority(const std::vector<std::uint8_t>& map, int width, int side);

/// Lloyd's algorithm, until nothing moves.
std::vector<double> reference_centres(const std::vector<double>& pixels, std::size_t bands,
                                      std::vector<double> centres);

}  // namespace kernwerk::classify
