// For transposed arrays, on a GPU. A group takes a tile of WIDTH by HEIGHT elements, which it writes in runs
// along x. An array that is `turned` is read in runs along y, and changes hands in local memory.

#include "algo/arrays/expr/runs.clh"

#define RUNS (WIDTH * HEIGHT / (GROUP * RUN))
// Odd, so that a column is spread over the banks.
#define PITCH (WIDTH + 1)

// A run in a tile: the elements `first`, `first + gap` and so on of a row, or of a column.
typedef struct {
  uint line, first, gap, count;
} Spot;

// Lines have room for `side` elements, and `length` of them exist. Unless runs are moved as words, they are
// spread over the line, so that neighbouring work-items touch neighbouring elements.
FUNCTION Spot spot_of(uint run, uint side, uint length, uint lines, bool as_words) {
  const uint runs = side / RUN;
  Spot spot = {run / runs, as_words ? run % runs * RUN : run % runs, as_words ? 1 : runs, 0};
  if (spot.line < lines && spot.first < length) {
    const uint left = length - spot.first;
    spot.count = min(as_words ? left : (left + runs - 1) / runs, (uint)RUN);
  }
  return spot;
}

#define LOAD_ARRAY(Type, name, Word, operand)                                                   \
  {                                                                                             \
    const bool turned = HAS_BIT(grid->turned, operand);                                         \
    const uint x = turned ? column.line : row.first, y = turned ? column.first : row.line;      \
    const uint count = turned ? column.count : row.count;                                       \
    const long x_step = grid->x_step.of[operand], y_step = grid->y_step.of[operand];            \
    const long step = turned ? column.gap * y_step : row.gap * x_step;                          \
    if (count > 0) {                                                                            \
      global const Type* from = name##_array + (tile.at.of[operand] + x * x_step + y * y_step); \
      LOAD_LANES(runs[r].name, Type, Word, from, step, count, HAS_BIT(grid->wide, operand))     \
    }                                                                                           \
  }
#define LOAD_INDICES(name, operand)                                                                     \
  runs[r].name =                                                                                        \
      tile.at.of[operand] + row.first * grid->x_step.of[operand] + row.line * grid->y_step.of[operand]; \
  runs[r].name##_step = row.gap * grid->x_step.of[operand];

#define TURN(Type, name, Word, operand)                                                         \
  if (operand > 1) barrier(CLK_LOCAL_MEM_FENCE);                                                \
  UNROLL for (uint r = 0; r < RUNS; ++r) {                                                      \
    const Spot column = COLUMN(r);                                                              \
    local Type* const to = (local Type*)staged + column.first * PITCH + column.line;            \
    if (HAS_BIT(grid->turned, operand) && column.count > 0) {                                   \
      UNROLL for (uint k = 0; k < RUN; ++k) to[k * column.gap * PITCH] = runs[r].name.lanes[k]; \
    }                                                                                           \
  }                                                                                             \
  barrier(CLK_LOCAL_MEM_FENCE);                                                                 \
  UNROLL for (uint r = 0; r < RUNS; ++r) {                                                      \
    const Spot row = ROW(r);                                                                    \
    local const Type* from = (local Type*)staged + row.line * PITCH + row.first;                \
    if (HAS_BIT(grid->turned, operand) && row.count > 0) {                                      \
      GATHER(runs[r].name.lanes, from, row.gap, row.count)                                      \
    }                                                                                           \
  }

GROUP_KERNEL assign_tiles(global Value* output LEAF_PARAMETERS GRID_PARAMETER) {
  OPEN_GRID
  local Widest staged[HEIGHT * PITCH];
  const Piece tile = locate(grid->first, get_group_id(0), 0, grid->rank, grid);
  const uint item = (uint)get_local_id(0);
  const bool rows_as_words = HAS_BIT(grid->wide, OUTPUT), columns_as_words = (grid->wide & grid->turned) != 0;
#define ROW(r) spot_of(item + r * GROUP, WIDTH, tile.width, tile.height, rows_as_words)
#define COLUMN(r) spot_of(item + r * GROUP, HEIGHT, tile.height, tile.width, columns_as_words)

  Run runs[RUNS];
  UNROLL for (uint r = 0; r < RUNS; ++r) {
    const Spot row = ROW(r), column = COLUMN(r);
    ARRAYS(LOAD_ARRAY)
    INDICES(LOAD_INDICES)
    runs[r].count = row.count;
  }
  ARRAYS(TURN)
  UNROLL for (uint r = 0; r < RUNS; ++r) {
    const Spot row = ROW(r);
    const long x_step = grid->x_step.of[OUTPUT], y_step = grid->y_step.of[OUTPUT];
    if (row.count > 0) {
      Value values[RUN];
      compute_run(values, runs + r INPUT_ARGUMENTS);
      store_lanes(output + (tile.at.of[OUTPUT] + row.first * x_step + row.line * y_step), values,
                  row.gap * x_step, row.count, grid);
    }
  }
}
