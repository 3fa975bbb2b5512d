#pragma once

#include <functional>
#include <string>
#include <vector>

#include "measure/solve_workload.hpp"

namespace kernwerk::solve_parts {

/// A library with its own copy of the systems. Every function blocks.
template <class T>
struct Contender {
  std::string name;
  std::function<void()> restore;  ///< Undoes what `run` overwrote. Its time does not count.
  std::function<void()> run;      ///< Factors a single matrix; solves a batch.
  std::function<std::vector<T>()> solution;
};

/// cuSOLVER, or cuBLAS for a batch. For Cholesky, its speed depends on the triangle.
template <class T>
Contender<T> nvidia(const Systems<T>& systems, bool upper);

template <class T>
Contender<T> openblas(const Systems<T>& systems);

/// Of the two, the one that is for T.
template <class T>
auto for_type(auto for_float, auto for_double) {
  if constexpr (sizeof(T) == sizeof(float)) {
    return for_float;
  } else {
    return for_double;
  }
}

}  // namespace kernwerk::solve_parts
