#pragma once

// A routine's statements, and what each of them reads and writes in which iterations.

#include "loops/analyze/integers.hpp"
#include "loops/analyze/updates.hpp"

namespace kernwerk::loops {

/// One condition of a counted loop: small < large, or small <= large.
struct Comparison {
  const Expr* small = nullptr;
  const Expr* large = nullptr;
  bool is_strict = true;
  Number rate = 1;  ///< By how much each iteration narrows the gap.
};

/// A `for` whose number of iterations is known when it starts.
struct Counting {
  const Object* iterator = nullptr;
  Polynomial value;  ///< Of the iterator.
  Number step = 1;
  std::vector<Comparison> comparisons;
  const Scope* body = nullptr;
};

/// A statement. Nodes are numbered in the order of the text, so that a node's descendants follow it.
struct Node {
  const Stmt* stmt = nullptr;
  std::size_t parent = 0;
  std::size_t end = 0;  ///< The first node that is not inside it.
  /// A loop that is not counted has its setup, its body and its step; a counted one only its body.
  std::vector<std::size_t> children;
  const Scope* scope = nullptr;
  std::optional<Counting> counting;
  Condition test;              ///< Of an `if`.
  const Stmt* exit = nullptr;  ///< A jump out of it or, for a loop, one that ends it. A swap counts too.
  bool escapes = false;        ///< What follows it may be skipped, or see other buffers.
  bool has_loop = false;
  /// It is control that any work-item can repeat, so that the statements in it may part ways.
  bool is_open = false;
  bool is_work = false;  ///< It is neither open nor the declaration of a formula.
  double trips = 1;      ///< A guess, unless the number is a constant.
  double weight = 1;     ///< How often it runs, by those guesses.

  std::size_t level() const { return scope->loops.size(); }
  bool has_pragma(std::string_view word) const;
};

struct Variable {
  enum class Role {
    given,  ///< A parameter that is a value, or a constant.
    buffer,
    iterator,
    formula,  ///< It never changes, and any work-item can compute it again.
    local,
  };

  Role role = Role::given;
  std::size_t node = 0;  ///< Its declaration, or its loop.
  std::size_t level = 0;
  bool is_written = false;
};

struct Access {
  const Expr* place = nullptr;  ///< Null where the variable is declared.
  const Object* variable = nullptr;
  std::size_t node = 0;
  const Scope* scope = nullptr;
  std::vector<Polynomial> subscripts;  ///< A member's number counts as one.
  bool reads = false;
  bool writes = false;
  Operation update = Operation::none;
};

/// A subscript, which must stay inside its array.
struct Bound {
  std::size_t access = 0;
  Polynomial subscript;
  std::optional<std::uint64_t> length;  ///< Empty for that of a buffer.
};

struct Model {
  Model(const Routine& routine, const Premises& premises);

  const Algebra& algebra() const { return integers.algebra; }
  bool contains(std::size_t outer, std::size_t node) const {
    return outer <= node && node < nodes[outer].end;
  }
  /// Whether the expression has one value throughout an iteration of the loops around it, on any work-item.
  bool is_formula(const Expr& expr) const;

  const Routine& routine;
  Integers integers;
  std::deque<Node> nodes;
  std::map<const Object*, Variable> variables;
  std::vector<Access> accesses;  ///< In the order of their nodes.
  std::vector<Bound> bounds;
  std::map<const Object*, Polynomial> scratch_sizes;        ///< Of the local arrays of variable length.
  std::map<const Object*, std::vector<Polynomial>> shapes;  ///< Of the array parameters.
  std::deque<Stmt> steps;                                   ///< Of the loops that are not counted.
};

/// Empty if the loop is not counted. `loop` is its node's number, and `start` its variable's first value.
std::optional<Counting> count_loop(Integers& integers, const Stmt& stmt, std::size_t loop,
                                   const Polynomial& start, const Scope& scope);

}  // namespace kernwerk::loops
