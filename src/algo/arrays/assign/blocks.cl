// For any strides, on a CPU. A work-item takes `share` tiles of up to BLOCK elements. It copies each array's
// tile into the cache, in the order that suits the array, and then computes in one loop, which a compiler can
// vectorise. An operand that is `turned` is walked along y.

#include "algo/arrays/expr/input.clh"

// Runs `statement` for each element: `cell` is its place in a block, and `offset` its place in the operand.
#define WALK_ROWS(operand, x_step, statement)                            \
  for (long y = 0; y < height; ++y) {                                    \
    const long row = tile.at.of[operand] + y * grid->y_step.of[operand]; \
    for (long x = 0; x < width; ++x) {                                   \
      const long cell = y * width + x, offset = row + x * x_step;        \
      statement;                                                         \
    }                                                                    \
  }
#define WALK_COLUMNS(operand, statement)                             \
  for (long x = 0; x < width; ++x) {                                 \
    const long column = tile.at.of[operand] + x * x_step;            \
    _Pragma("unroll 4") for (long y = 0; y < height; ++y) {          \
      const long cell = y * width + x, offset = column + y * y_step; \
      statement;                                                     \
    }                                                                \
  }
#define WALK(operand, statement)                                                     \
  {                                                                                  \
    const long x_step = grid->x_step.of[operand], y_step = grid->y_step.of[operand]; \
    if (HAS_BIT(grid->turned, operand)) {                                            \
      WALK_COLUMNS(operand, statement)                                               \
    } else if (x_step == 1) {                                                        \
      WALK_ROWS(operand, 1, statement)                                               \
    } else if (x_step == 0 && operand != OUTPUT) {                                   \
      WALK_ROWS(operand, 0, statement)                                               \
    } else {                                                                         \
      WALK_ROWS(operand, x_step, statement)                                          \
    }                                                                                \
  }

// Columns that touch are first copied as they lie, by vectors: far more of them are then on their way from
// memory.
#define FILL_ARRAY(Type, name, Word, operand)                                                        \
  Type name##_block[BLOCK];                                                                          \
  if (HAS_BIT(grid->turned, operand) && grid->y_step.of[operand] == 1) {                             \
    Type columns[BLOCK];                                                                             \
    for (long x = 0; x < width; ++x) {                                                               \
      global const Type* from = name##_array + (tile.at.of[operand] + x * grid->x_step.of[operand]); \
      for (long y = 0; y < height; ++y) columns[x * height + y] = from[y];                           \
    }                                                                                                \
    for (long y = 0; y < height; ++y) {                                                              \
      _Pragma("unroll 8") for (long x = 0; x < width; ++x) name##_block[y * width + x] =             \
          columns[x * height + y];                                                                   \
    }                                                                                                \
  } else {                                                                                           \
    WALK(operand, name##_block[cell] = name##_array[offset])                                         \
  }
#define FILL_INDEX(name, operand) \
  ulong name##_block[BLOCK];      \
  WALK_ROWS(operand, grid->x_step.of[operand], name##_block[cell] = offset)
#define ARRAY_CELL(Type, name, Word, operand) const Type name = name##_block[cell];
#define INDEX_CELL(name, operand) const ulong name = name##_block[cell];

GROUP_KERNEL assign_blocks(global Value* output, ulong count, ulong share LEAF_PARAMETERS GRID_PARAMETER) {
  OPEN_GRID
  const ulong begin = get_group_id(0) * share, end = min(begin + share, count);
  for (ulong index = begin; index < end; ++index) {
    const Piece tile = locate(grid->first, index, 0, grid->rank, grid);
    const long width = tile.width, height = tile.height;
    ARRAYS(FILL_ARRAY)
    INDICES(FILL_INDEX)
    Value values[BLOCK];
    for (long cell = 0; cell < width * height; ++cell) {
      ARRAYS(ARRAY_CELL)
      INDICES(INDEX_CELL)
      STEPS
      values[cell] = RESULT;
    }
    WALK(OUTPUT, output[offset] = values[cell])
  }
}
