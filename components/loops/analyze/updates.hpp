#pragma once

#include "loops/read/routine.hpp"

namespace kernwerk::loops {

/// The ways to fold values into a place in which their order does not matter.
enum class Operation { none, add, multiply, bit_and, bit_or, bit_xor, min, max, fmin, fmax };

/// A statement such as `s += x;` or `if (x > m) m = x;`.
struct Update {
  Operation operation = Operation::none;
  std::vector<const Expr*> places;  ///< Each mention of the target that is part of the form.
};

Update update_in(const Stmt& stmt);

struct UpdateTerm {
  const Expr* value = nullptr;  ///< Null for the 1 of ++ and --.
  bool is_subtracted = false;
};

/// What the update of a sum or product adds or multiplies by, in C's order.
std::vector<UpdateTerm> terms_of(const Expr& update);

/// Whether the update of a minimum or maximum chooses a NaN, as `m = m > x ? m : x` does.
bool takes_nans(const Expr& update);

}  // namespace kernwerk::loops
