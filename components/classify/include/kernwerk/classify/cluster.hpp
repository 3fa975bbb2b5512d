#pragma once

/// @file
/// Finding classes without labels, by k-means.

#include <kernwerk/classify/classifier.hpp>

namespace kernwerk::classify {

/// Options of `cluster`.
struct ClusterOptions {
  std::size_t classes = 8;
  std::uint64_t seed = 0;
  std::vector<double> start;  ///< A row of bands for each class. If empty, k-means++ draws them.
  std::size_t iterations = 1000;
};

/// The centres that `cluster` found, as a model.
struct Clustering {
  Model model;  ///< Of method `mindist`, with the codes 1, 2 and so on.
  std::size_t iterations = 0;
  bool converged = false;  ///< In the last iteration no pixel moved.
};

/// Lloyd's k-means on the values of `pixels`, which need no classes. A cluster that loses all its pixels
/// keeps its centre. The device needs float64.
KERNWERK_API Clustering cluster(const Context& context, const Samples& pixels,
                                const ClusterOptions& options = {});

}  // namespace kernwerk::classify
