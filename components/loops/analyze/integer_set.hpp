#pragma once

// Sets of integer points, by isl. Where isl gives up, a set is taken to hold anything.

#include <memory>
#include <set>
#include <string>

#include "loops/analyze/algebra.hpp"
#include "loops/analyze/solver.hpp"

struct isl_set;

namespace kernwerk::loops {

class IntegerSet {
 public:
  /// In isl's notation.
  IntegerSet(const Solver& solver, const std::string& text);

  bool is_empty() const;
  /// The points that meet a condition on their coordinates d0, d1 and so on.
  IntegerSet where(const std::string& condition) const;
  /// The points at which a coordinate has the sign of `sign`.
  IntegerSet with_sign(std::size_t coordinate, int sign) const;
  /// A coordinate of one of the points.
  std::optional<Number> sample(std::size_t coordinate) const;
  /// Of the first coordinate.
  Interval range() const;
  /// Whether there are values of the parameters for which this set has points and the other has none.
  bool exists_without(const IntegerSet& other) const;

 private:
  explicit IntegerSet(isl_set* set);
  isl_set* copy() const;

  std::shared_ptr<isl_set> set_;
};

/// Writes polynomials and conditions in isl's notation. What is not affine becomes a free variable, so that a
/// set only grows. A side is a letter that stands for one iteration: each has its own counters and unknowns.
class Constraints {
 public:
  /// Without `values`, the function's parameters are the set's.
  explicit Constraints(const Algebra& algebra, const Bindings* values = nullptr)
      : algebra_{algebra}, values_{values} {}

  std::string text(const Polynomial& value, char side);
  std::string text(const Condition& condition, char side);
  std::string counter(std::size_t level, char side);
  void require(const std::string& constraint) { constraints_ += " and (" + constraint + ')'; }
  void enter(const Scope& scope, char side);

  /// It begins a question of the solver.
  IntegerSet points(Solver& solver, const std::vector<std::string>& coordinates) const;

 private:
  std::string term(const Polynomial::Monomial& atoms, Number factor, char side);
  std::string variable(int atom, char side);
  std::string floor_of(const Polynomial& value, Number divisor, char side);
  void define(const std::string& name, const Atom& atom, char side);
  void define_division(const std::string& name, const Atom& atom, char side);

  const Algebra& algebra_;
  const Bindings* values_;
  std::set<std::string> parameters_;
  std::set<std::string> variables_;
  std::map<std::tuple<Polynomial, Number, char>, std::string> floors_;
  std::string constraints_;
};

}  // namespace kernwerk::loops
