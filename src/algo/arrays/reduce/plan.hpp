#pragma once

// One reduction, from checked operands to its kernels.

#include <kernwerk/reduction.hpp>

#include "algo/arrays/expr/input.hpp"

namespace kernwerk::arrays {

/// Four doubles.
inline constexpr std::size_t max_reduced_bytes = 32;

/// What the kernels of a reduction read and write. A line is the elements that give one result.
struct ReductionJob {
  const Queue& queue;
  const Input& input;
  const detail::Reduction& reduction;
  /// What results are converted to. Of an extreme, that is the input's type, even if only positions are kept.
  ElementType result_type;
  const Region* results;    ///< May be null.
  const Region* positions;  ///< May be null. With both, there is one line.
};

inline bool is_extreme(Reducer reducer) { return reducer >= Reducer::minimum && reducer <= Reducer::argmax; }

/// The grid has the job's leaves, and no line count of 0. Along the kept axes, its output has the result's
/// strides; along the reduced ones, which are in row-major order, it has none.
Event launch_reduction(const ReductionJob& job, Grid& grid);

/// Writes what reduce/reducers.clh asks for.
void define_reducer(KernelText& text, const ReductionJob& job);

/// Equal for jobs for which that writes the same, if their inputs have one type.
KernelKey reducer_key(const ReductionJob& job);

}  // namespace kernwerk::arrays
