// For any strides, on a GPU. A work-item takes RUNS runs, and its neighbours the next ones.

#include "algo/arrays/expr/runs.clh"

// To locate a run takes longer than to write it, so within a row the next one is reached by a step. With
// several arrays, memory is the limit, and a step would only cost registers.
FUNCTION bool can_step(Piece piece, GridPointer grid) {
  return OPERANDS <= 2 && piece.place + GROUP < (grid->x.axis == 0 ? grid->x.edge : grid->axes[0].length);
}

GROUP_KERNEL assign_runs(global Value* output, ulong count LEAF_PARAMETERS GRID_PARAMETER) {
  OPEN_GRID
  const ulong first = get_group_id(0) * (GROUP * RUNS) + get_local_id(0);
  Run runs[RUNS];
  long targets[RUNS];
  Piece piece = {grid->first, 0, 0, 0};
  UNROLL for (uint r = 0; r < RUNS; ++r) {
    if (first + r * GROUP < count) {
      if (r > 0 && can_step(piece, grid)) {
        piece.place += GROUP;
        piece.at = advanced(piece.at, grid->axes[0].strides, GROUP);
      } else {
        piece = locate(grid->first, first + r * GROUP, 0, grid->rank, grid);
      }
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
