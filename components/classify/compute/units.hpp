#pragma once

// From the numbers that a scene stores to those that a model was trained on.

#include <kernwerk/classify/classifier.hpp>

#include "compute/common.hpp"

namespace kernwerk::classify {

void check_units(const Band& band);

inline double origin_of(const Model& model, std::size_t band) {
  return model.origins.empty() ? 0 : model.origins[band];
}

inline double weight_of(const Model& model, std::size_t band) {
  return model.weights.empty() ? 1 : model.weights[band];
}

/// Rows of bands, less the model's origins and times its weights.
std::vector<double> measured(const Model& model, std::vector<double> rows);

bool changes_anything(const std::vector<Conversion>& conversions);

/// Whether converted numbers are rounded, as the training file's were. That undoes the error of a round trip
/// through other units, which would else decide ties.
bool rounds(const Band& trained, const Conversion& conversion);

/// Converts rows of bands, as the kernels do.
void convert(const Model& model, const std::vector<Conversion>& conversions, std::span<double> rows);

/// One way to understand a scene's numbers.
struct Reading {
  std::vector<Conversion> conversions;
  std::string assumption;  ///< In words, if it goes beyond what is declared.
};

/// The declared units give one reading. Where only the scene or only the model declares any, there are up to
/// two more, because many programs copy a file's numbers and drop their units. The likeliest comes first.
std::vector<Reading> possible_readings(const std::vector<Band>& trained, const std::vector<Band>& given);

struct Match {
  Reading reading;
  std::string objection;  ///< Why the pixels are evidently unlike the model's samples; else empty.
};

/// Picks the reading under which some pixels, as rows of the `given` bands, resemble the model's samples.
/// Rows with NaN are skipped.
Match match_units(const Model& model, const std::vector<Band>& given, const std::vector<Reading>& readings,
                  std::span<const double> rows);

/// Throws the objection, or with `accept_unlike` adds it to the notices, as it does the assumption.
void require_alike(const Match& match, bool accept_unlike, std::vector<std::string>& notices);

/// All of the above for pixels in memory. Afterwards, `bands` and `rows` have the model's units.
void adopt_units(const Model& model, std::vector<Band>& bands, std::span<double> rows, bool accept_unlike,
                 std::vector<std::string>& notices);

}  // namespace kernwerk::classify
