// For any strides, on a GPU. A work-item takes RUNS runs, and its neighbours the next ones.

#include "algo/arrays/expr/runs.clh"

GROUP_KERNEL assign_runs(global Value* output, ulong count LEAF_PARAMETERS GRID_PARAMETER) {
  OPEN_GRID
  const ulong first = get_group_id(0) * (GROUP * RUNS) + get_local_id(0);
  Run runs[RUNS];
  long targets[RUNS];
  UNROLL for (uint r = 0; r < RUNS; ++r) {
    if (first + r * GROUP < count) {
      const Piece piece = locate(grid->first, first + r * GROUP, 0, grid->rank, grid);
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
