#pragma once

// The solver below its public calls. Shapes are not checked, and are not empty.

#include <optional>

#include "algo/solve/plan.hpp"

namespace kernwerk::solve_parts {

/// A pivot that ends the elimination.
struct Failure {
  std::size_t index = 0;
  double pivot = 0;
  std::size_t system = 0;    ///< The first of a batch that fails.
  std::size_t failures = 1;  ///< How many do.
};

using Verdict = std::optional<Failure>;

enum class Diagonal { stored, unit };

/// Replaces x by the solution of t x = x. It is row-major, and its rows may be overwritten up to whole
/// vectors.
void substitute(const Plan& plan, const MatrixView& t, Triangle triangle, Diagonal diagonal,
                const MatrixView& x);

/// A copy of b that substitute() accepts. Unless `rows` is empty, its row i is row `rows[i]` of b.
MatrixView gather_rows(const Plan& plan, const MatrixView& b, const detail::Region& rows = {});

/// The first element of the diagonal that cannot be divided by. It blocks.
Verdict check_diagonal(const Plan& plan, const MatrixView& a);

enum class Method { lu, cholesky };

struct Factorisation {
  detail::Factors factors;
  Verdict verdict;
};

/// It blocks.
Factorisation factor(const Plan& plan, Method method, const MatrixView& a);

void solve_with(const Plan& plan, const detail::Factors& factors, const MatrixView& b);

enum class Batching {
  rows,     ///< A work-item for each row of each system.
  groups,   ///< A group for each system.
  in_turn,  ///< The whole device for one system after another.
};

bool fits(const Plan& plan, Batching batching, std::size_t order);
Batching choose_batching(const Plan& plan, const MatrixView& b);

/// Solves those of the systems that have a solution. It blocks.
Verdict solve_systems(const Plan& plan, Batching batching, const MatrixView& a, const MatrixView& b);

}  // namespace kernwerk::solve_parts
