#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace kernwerk::loops {

/// Holds any 64-bit integer, signed or not, and a product of two.
using Number = __int128;

/// A sum of products of atoms, which an Algebra numbers.
struct Polynomial {
  using Monomial = std::vector<int>;  ///< Sorted.

  std::map<Monomial, Number> terms;  ///< None is zero.

  Polynomial(Number constant = 0);
  static Polynomial of(Monomial atoms, Number factor = 1);

  std::optional<Number> constant() const;
  std::size_t degree() const;
  /// The atom, if that is all there is to it.
  std::optional<int> lone_atom() const;
  /// What multiplies the atom.
  Polynomial coefficient(int atom) const;
  /// The greatest common divisor of the factors, with the sign of the leading one.
  Number content() const;
  /// Takes out as many multiples of `divisor` as its leading term goes into; what remains comes second.
  std::pair<Polynomial, Polynomial> divide(const Polynomial& divisor) const;

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend bool operator==(const Polynomial&, const Polynomial&) = default;
  friend bool operator<(const Polynomial& a, const Polynomial& b);
};

/// By default it always holds.
struct Condition {
  enum class Kind { all, any, not_negative };

  Kind kind = Kind::all;
  Polynomial value;
  std::vector<Condition> parts;

  Condition negated() const;
  friend bool operator==(const Condition&, const Condition&) = default;
};

Condition at_most(const Polynomial& small, const Polynomial& large);
Condition both(Condition a, Condition b);
Condition either(Condition a, Condition b);

Number common_divisor(Number a, Number b);
Number floor_quotient(Number dividend, Number positive_divisor);

}  // namespace kernwerk::loops
