// Copies a matrix into a row-major one. With WIDEN, 16-bit elements become floats; otherwise they stay as
// they are. A group of ACROSS x DOWN work-items moves a square of EDGE elements, and turns it in local memory
// if it has to.

#include "algo/gemm/kernels/numbers.clh"

#if (defined(F16) || defined(BF16)) && !WIDEN
typedef stored result;
#define READ(at) (*(at))
#else
typedef number result;
#define READ(at) with_sign(load(at), source.imaginary_sign)
#endif

kernel __attribute__((reqd_work_group_size(ACROSS, DOWN, 1))) void copy(const global stored* restrict from,
                                                                        Operand source,
                                                                        global result* restrict to,
                                                                        Operand target, long rows,
                                                                        long columns) {
  local result square[EDGE][EDGE + 1];
  const long column = get_group_id(0) * EDGE, row = get_group_id(1) * EDGE;
  const int width = min(columns - column, (long)EDGE), height = min(rows - row, (long)EDGE);
  const int x = get_local_id(0), y = get_local_id(1);
  from += get_group_id(2) * source.batch_step + row * source.line_step + column * source.k_step;
  to += get_group_id(2) * target.batch_step + row * target.line_step + column;

  const bool turn = source.k_step != 1;
  const long stride = turn ? source.k_step : source.line_step;
  const int lines = turn ? width : height, length = turn ? height : width;
  for (int i = 0; i < EDGE; i += DOWN) {
    for (int j = 0; j < EDGE; j += ACROSS) {
      if (y + i < lines && x + j < length) square[y + i][x + j] = READ(from + (y + i) * stride + x + j);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < EDGE; i += DOWN) {
    for (int j = 0; j < EDGE; j += ACROSS) {
      if (y + i < height && x + j < width) {
        to[(y + i) * target.line_step + x + j] = turn ? square[x + j][y + i] : square[y + i][x + j];
      }
    }
  }
}
