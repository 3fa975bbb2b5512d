#pragma once

/// @file
/// Estimates of each class's area.
///
/// Areas and accuracies from a stratified random sample of a map, after Olofsson et al. 2014, "Good practices
/// for estimating area and assessing accuracy of land change", Remote Sensing of Environment 148, 42-57.

#include <kernwerk/classify/assess.hpp>

namespace kernwerk::classify {

/// The 95% confidence interval is `value` plus or minus `margin`. Both are NaN where no sample defines them.
struct Estimate {
  double value = 0;
  double margin = 0;
};

/// One class's area, and its producer's and user's accuracy.
struct ClassEstimates {
  double mapped_hectares = 0;  ///< What counting the map's pixels gives.
  Estimate hectares;
  Estimate share;  ///< Of the map's area, from 0 to 1.
  Estimate producers;
  Estimate users;
};

/// The areas and accuracies of a whole map.
struct AreaEstimates {
  Assessment counts;  ///< Of the points. Its own accuracies are not weighted by area.
  std::vector<std::vector<double>> proportions;  ///< As `counts.confusion`, in shares of the map's area.
  std::vector<ClassEstimates> classes;           ///< As `counts.classes`.
  Estimate overall;
};

/// Estimates areas from the counts of a stratified sample. `mapped_hectares` has an entry for each column of
/// the confusion matrix. These are the strata, and each that has an area needs a sample.
KERNWERK_API AreaEstimates estimate_areas(const Assessment& counts,
                                          const std::vector<double>& mapped_hectares);

}  // namespace kernwerk::classify
