#pragma once

#include <set>

#include "loops/analyze/algebra.hpp"
#include "loops/read/routine.hpp"

namespace kernwerk::loops {

/// What the analysis must not rely on: the value of an expression, or that two accesses keep to their rows.
using ExcludedFact = std::pair<const Expr*, const Expr*>;

/// What one analysis of a routine starts from.
struct Premises {
  std::set<ExcludedFact> excluded;
  std::vector<Number> values;  ///< Of the parameters; empty if it is to hold for all.

  bool operator<(const Premises& other) const {
    return std::tie(excluded, values) < std::tie(other.excluded, other.values);
  }
};

/// Something that the analysis took for granted, and that each call checks.
struct Assumption {
  const Scope* scope = nullptr;
  Polynomial value;
  Polynomial least;
  Polynomial most;
  const Expr* expr = nullptr;
  std::string_view otherwise;  ///< "wraps around"
  /// What to analyse again without, if it fails. If there is nothing, the call is wrong.
  std::vector<ExcludedFact> excluded;
};

/// Turns C's integer expressions into polynomials. One equals its expression up to a multiple of the type's
/// range; where that matters, it is assumed to fit the type.
class Integers {
 public:
  Integers(const Routine& routine, const Premises& premises);

  Polynomial value(const Expr& expr, const Scope& scope) { return value(expr, scope, false); }
  Polynomial exact(const Expr& expr, const Scope& scope) { return exact(expr, scope, false); }
  Polynomial subscript(const Expr& expr, const Scope& scope);
  Condition condition(const Expr& expr, const Scope& scope);
  /// What an assignment, ++ or -- leaves in its target.
  Polynomial assigned(const Expr& expr, const Scope& scope);
  /// One of two values, or an unknown.
  Polynomial choice(const Condition& test, const Polynomial& yes, const Polynomial& no);

  void assume_fits(const Polynomial& value, const Expr& expr, const Scope& scope, bool in_subscript = false);
  const Scope& narrowed(const Scope& scope, Condition holds);
  const Scope& uncertain(const Scope& scope);

  const std::set<ExcludedFact> excluded;
  Algebra algebra;
  std::deque<Scope> scopes;
  std::vector<Assumption> assumptions;
  std::map<const Object*, Polynomial> values;  ///< At the point that the analysis has reached.
  std::set<const Object*> sure_to_fit;

 private:
  Polynomial value(const Expr& expr, const Scope& scope, bool in_subscript);
  Polynomial exact(const Expr& expr, const Scope& scope, bool in_subscript);
  Polynomial any_value(const Expr& expr, const Scope& scope, bool in_subscript);
  Polynomial arithmetic(const Expr& expr, std::string_view op, const Scope& scope, bool in_subscript);
  Polynomial division(const Expr& expr, std::string_view op, const Scope& scope);
  Polynomial unknown(Type type);
  Polynomial small_enough(const Polynomial& value);

  const Routine& routine_;
};

}  // namespace kernwerk::loops
