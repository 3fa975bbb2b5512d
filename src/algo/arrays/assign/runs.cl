// For any strides, on a GPU. A work-item takes RUNS runs, and its neighbours the next ones.

#include "algo/arrays/expr/runs.clh"

// The run `index`, which is GROUP after `earlier`. To locate a run takes longer than to write it, so within a
// row it is reached by a step. With several arrays, memory is the limit, and a step would cost registers.
FUNCTION Piece next_run(Piece earlier, ulong index, GridPointer grid) {
  const ulong alike = grid->x.axis == 0 ? grid->x.edge : grid->axes[0].length;
  if (OPERANDS > 2 || earlier.place + GROUP >= alike) return locate(grid->first, index, 0, grid->rank, grid);
  earlier.place += GROUP;
  earlier.at = advanced(earlier.at, grid->axes[0].strides, GROUP);
  return earlier;
}

GROUP_KERNEL assign_runs(global Value* output, ulong count LEAF_PARAMETERS GRID_PARAMETER) {
  OPEN_GRID
  const ulong first = get_group_id(0) * (GROUP * RUNS) + get_local_id(0);
  Run runs[RUNS];
  long targets[RUNS];
  Piece piece = locate(grid->first, first, 0, grid->rank, grid);
  UNROLL for (uint r = 0; r < RUNS; ++r) {
    if (first + r * GROUP < count) {
      if (r > 0) piece = next_run(piece, first + r * GROUP, grid);
      load_run(runs + r, piece.at, piece.width INPUT_ARGUMENTS);
      targets[r] = piece.at.of[OUTPUT];
    }
  }
  UNROLL for (uint r = 0; r < RUNS; ++r) {
    if (first + r * GROUP < count) {
      Value values[RUN];
      compute_run(values, runs + r INPUT_ARGUMENTS);
      store_lanes(output + targets[r], values, grid->x_step.of[OUTPUT], runs[r].count, grid);
    }
  }
}
