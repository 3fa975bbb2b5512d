#pragma once

#include "loops/analyze/integer_set.hpp"
#include "loops/analyze/model.hpp"

namespace kernwerk::loops {

using SubscriptPairs = std::vector<std::pair<Polynomial, Polynomial>>;

/// A subscript such as i * w + j is not affine. If j stays below w, it is the pair (i, j), which is. So is
/// i * 1000 + j, but only as a pair does it show that the rows are independent.
class RowFinder {
 public:
  RowFinder(Model& model, Solver& solver) : model_{model}, solver_{solver} {}

  /// The two reach the same element if each pair is equal. What that rests on becomes the model's
  /// assumptions.
  SubscriptPairs subscripts(const Access& a, const Access& b);

 private:
  struct Split {
    Polynomial row;
    Polynomial column;
    bool is_proved = false;
    std::optional<std::size_t> assumption;
  };

  std::vector<Polynomial> strides(const Polynomial& subscript) const;
  std::vector<Polynomial> row_lengths(const Object* buffer, const Polynomial& a, const Polynomial& b) const;
  std::optional<Split>& split(const Access& access, const Polynomial& subscript, const Polynomial& length);
  std::optional<Split> find_split(const Scope& scope, const Polynomial& subscript, const Polynomial& length);
  /// Leaves the rows in the pair's place, and appends the columns.
  bool split_pair(const Access& a, const Access& b, SubscriptPairs& pairs, std::size_t index,
                  const Polynomial& length);
  void split_fixed_rows(const Access& a, const Access& b, SubscriptPairs& pairs, std::size_t index);
  void split_digits(SubscriptPairs& pairs, std::size_t index) const;
  void assume(Split& split, const Access& access, const Polynomial& length, const ExcludedFact& fact);

  Model& model_;
  Solver& solver_;
  std::set<Polynomial> intricate_;  ///< Subscripts on which the solver has given up.
  std::map<std::tuple<const Access*, Polynomial, Polynomial>, std::optional<Split>> splits_;
};

}  // namespace kernwerk::loops
