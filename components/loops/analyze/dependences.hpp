#pragma once

#include "loops/analyze/rows.hpp"

namespace kernwerk::loops {

/// Two accesses in a common loop that may reach the same element, and of which one writes.
struct Dependence {
  /// What can happen within one iteration of the loops outside this one.
  struct Level {
    bool is_forward = false;   ///< The second access comes in a later iteration of this loop.
    bool is_backward = false;  ///< Or in an earlier one.
    /// For this loop and each common one inside it: a number that divides the distance in iterations between
    /// the two. So 0 means that they meet only within one iteration, and 1 tells nothing.
    std::vector<Polynomial> periods;

    bool is_carried() const { return is_forward || is_backward; }
  };

  std::size_t first = 0;
  std::size_t second = 0;
  std::vector<Level> levels;  ///< One for each common loop.
  bool meets_in_one_iteration = false;
  bool is_guessed = false;    ///< The solver gave up, so the worst is assumed.
  SubscriptPairs subscripts;  ///< They meet where each pair is equal.

  /// Whether they can meet within one iteration of the `level` outermost loops.
  bool exists_at(std::size_t level) const;
};

/// It adds to the model's assumptions.
std::vector<Dependence> find_dependences(Model& model, Solver& solver);

/// That the first access, in an iteration 'a', reaches the same element as the second in an iteration 'b'.
Constraints meeting(const Model& model, const Dependence& dependence);

/// What divides the distances of both.
Polynomial common_period(const Polynomial& a, const Polynomial& b);

}  // namespace kernwerk::loops
