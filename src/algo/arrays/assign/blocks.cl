// For any strides, on a CPU. A work-item takes `share` tiles, row by row. Those of a transposed array are
// small enough to stay in the cache until all their rows have been read.

#include "algo/arrays/expr/runs.clh"

GROUP_KERNEL assign_blocks(global Value* output, ulong count, ulong share LEAF_PARAMETERS GRID_PARAMETER) {
  OPEN_GRID
  const ulong begin = get_group_id(0) * share, end = min(begin + share, count);
  for (ulong index = begin; index < end; ++index) {
    const Piece tile = locate(grid->first, index, 0, grid->rank, grid);
    for (uint y = 0; y < tile.height; ++y) {
      Offsets at = advanced(tile.at, grid->y_step, y);
      for (uint x = 0; x < tile.width; x += RUN) {
        Run run;
        Value values[RUN];
        load_run(&run, at, min(tile.width - x, (uint)RUN) INPUT_ARGUMENTS);
        compute_run(values, &run INPUT_ARGUMENTS);
        store_lanes(output + at.of[OUTPUT], values, grid->x_step.of[OUTPUT], run.count, grid);
        at = advanced(at, grid->x_step, RUN);
      }
    }
  }
}
