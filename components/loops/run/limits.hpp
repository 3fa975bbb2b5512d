#pragma once

// What a call's numbers mean for a plan.

#include "loops/plan/plan.hpp"

namespace kernwerk::loops {

/// By parameter: the value of an integer, and the elements of a buffer.
struct Sizes {
  std::vector<Number> values;
  std::vector<std::size_t> elements;

  friend bool operator==(const Sizes&, const Sizes&) = default;
};

struct Breach {
  const Assumption* assumption = nullptr;
  bool is_certain = true;  ///< Or else the solver could not tell.
};

/// The first `most` that do not hold for these values of the parameters.
std::vector<Breach> broken_assumptions(const Model& model, const std::vector<Number>& values,
                                       std::size_t most);

/// The least and greatest subscripts of a buffer, or a wider range. Empty if it is not touched.
std::optional<Interval> reach_of(const Model& model, const Object& buffer, const std::vector<Number>& values);

/// Throws if an access surely leaves its array. Returns those that might, depending on the data.
std::set<std::size_t> check_bounds(const Model& model, const Sizes& sizes);

/// Of a local array of variable length.
std::size_t scratch_elements(const Model& model, const Object& scratch, const std::vector<Number>& values);

}  // namespace kernwerk::loops
