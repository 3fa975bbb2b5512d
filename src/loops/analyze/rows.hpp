#pragma once

#include "loops/analyze/integer_set.hpp"
#include "loops/analyze/model.hpp"

namespace kernwerk::loops {

using SubscriptPairs = std::vector<std::pair<Polynomial, Polynomial>>;

/// A subscript such as i * w + j is not affine. If j stays below w, it is the pair (i, j), which is.
class RowFinder {
 public:
  RowFinder(Model& model, const Solver& solver) : model_{model}, solver_{solver} {}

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
  std::optional<Split> find_split(const Scope& scope, const Polynomial& subscript,
                                  const Polynomial& length) const;
  void assume(Split& split, const Access& access, const Polynomial& length, const Doubt& doubt);

  Model& model_;
  const Solver& solver_;
  std::map<std::tuple<const Access*, Polynomial, Polynomial>, std::optional<Split>> splits_;
};

}  // namespace kernwerk::loops
