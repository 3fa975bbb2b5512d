#pragma once

#include "compute/common.hpp"

namespace kernwerk::classify {

struct Likeness {
  double misfit = 0;  ///< How far the typical pixel is from the samples; 1 is as far as classes are apart.
  std::string objection;  ///< With bands and ranges, if the pixels are evidently in other units; else empty.
};

/// `rows` holds at least one pixel, in the numbers of the model's samples. `given` names its bands.
Likeness compare_with_samples(const Model& model, const std::vector<Band>& given,
                              std::span<const double> rows);

}  // namespace kernwerk::classify
