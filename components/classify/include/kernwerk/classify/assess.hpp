#pragma once

/// @file
/// Measuring a model's accuracy.

#include <functional>

#include <kernwerk/classify/classifier.hpp>

namespace kernwerk::classify {

/// A confusion matrix and the accuracies that follow from it. Shares run from 0 to 1, and are NaN where no
/// sample defines them.
struct KERNWERK_API Assessment {
  std::vector<Class> classes;
  /// A row for each true class: a column for each predicted class, and a last one for unclassified samples.
  std::vector<std::vector<std::size_t>> confusion;
  std::string procedure;  ///< In words: which samples were held out.
  std::vector<std::string> notices;

  std::size_t samples() const;
  std::size_t correct() const;
  double overall() const;
  double kappa() const;
  double producers(std::size_t index) const;  ///< Recall.
  double users(std::size_t index) const;      ///< Precision.
  double f1(std::size_t index) const;
};

/// What cross-validation keeps out of training: whole polygons, or single pixels.
enum class Holdout { polygons, pixels };

/// Options of `cross_validate` and `assess`.
struct ValidationOptions {
  Holdout holdout = Holdout::polygons;  ///< Samples without groups are held out one by one.
  std::size_t folds = 0;                ///< By default each of up to 50 polygons in turn, and else 10 folds.
  std::function<void(std::size_t done, std::size_t folds)> progress;
  bool accept_unlike = false;  ///< `assess` goes on even if the samples' units evidently are not the model's.
};

/// Scores each sample with a model that was trained without it and its polygon.
KERNWERK_API Assessment cross_validate(const Context& context, const Samples& samples,
                                       const TrainOptions& training, const ValidationOptions& options = {});

/// Scores a model on those polygons that it was not trained on. If there are none, it cross-validates the
/// model's settings. The samples have the model's bands. Classes are matched by code, or by name if either
/// side's labels were text. A model from a file of version 1 is refused if it cannot tell what it has seen.
KERNWERK_API Assessment assess(const Context& context, const Model& model, const Samples& samples,
                               const ValidationOptions& options = {});

}  // namespace kernwerk::classify
