// Reduces lines whose elements lie closer together than the lines do. A run is a piece of one line, and a
// team's work-items are neighbours.

#define ITEMS (RUN * RUNS)
#include "algo/arrays/reduce/teams.clh"

GROUP_KERNEL reduce_parts(TEAM_PARAMETERS LEAF_PARAMETERS GRID_PARAMETER) {
  OPEN_GRID
  local State scratch[GROUP];
  const uint item = (uint)get_local_id(0), member = item & ((1U << team_bits) - 1);
  const Share share = share_of(item >> team_bits, member, parts, span, steps, lines, team_bits, grid);

  State state = no_elements(identity);
  for (ulong step = share.first; step < share.end; step += RUNS * share.gap) {
    Run runs[RUNS];
    ulong indices[ITEMS];
    Presence present = 0;
    UNROLL for (uint r = 0; r < RUNS; ++r) {
      const Piece piece = step_of(&share, step + r * share.gap, grid);
      load_run(runs + r, piece.at, piece.width INPUT_ARGUMENTS);
      if (step + r * share.gap < share.end) present |= (Presence)((1U << piece.width) - 1) << r * RUN;
      UNROLL for (uint k = 0; k < RUN; ++k) indices[r * RUN + k] =
          piece.at.of[OUTPUT] + k * grid->x_step.of[OUTPUT];
    }
    Value values[ITEMS];
    UNROLL for (uint r = 0; r < RUNS; ++r) compute_run(values + r * RUN, runs + r INPUT_ARGUMENTS);
    state = add_present(state, values, present, indices, identity);
  }
  state = join_team(state, member, 1, team_bits, scratch);
  if (member == 0 && share.line < lines)
    finish_part(RESULT_ARGUMENTS, share.line, share.part, share.target, state);
}
