#pragma once

// Nests in which every loop carries a dependence, but which fall into phases of independent iterations.

#include "loops/plan/part.hpp"

namespace kernwerk::loops {

/// Takes the `depth` outermost common loops for axes, cut at their pivots. In Floyd and Warshall's shortest
/// paths, all iterations of a round depend only on its one row and column. Empty if that is not enough.
std::optional<Task> cut_at_pivots(const Part& part, std::size_t depth, Solver& solver);

/// Sweeps the `depth` outermost common loops in diagonal wavefronts, as a table needs whose elements follow
/// from their neighbours. Empty if no slopes keep the order of all dependences.
std::optional<Task> sweep_in_wavefronts(const Part& part, std::size_t depth, Solver& solver);

}  // namespace kernwerk::loops
