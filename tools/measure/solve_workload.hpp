#pragma once

// Random systems and the check of their solutions, for the tuner and the benchmark.

#include "measure/tuner.hpp"

namespace kernwerk::solve_parts {

enum class Task { lu, cholesky, batch };

/// Column-major matrices, with one right-hand side each.
template <class T>
struct Systems {
  Task task;
  int order, count;
  std::vector<T> a, b;
};

template <class T>
Systems<T> random_systems(Task task, int order, int count = 1);

/// The largest |b - a x| / (|a| |x| eps) in the 1-norm, as in LAPACK's tests. Throws, naming the solver, if
/// that is more than elimination explains.
template <class T>
double checked_residual(const Systems<T>& systems, const std::vector<T>& x, std::string_view solver);

std::vector<Tunable> tunables(const Queue& queue);

}  // namespace kernwerk::solve_parts
