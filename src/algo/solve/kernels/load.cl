// Fills the row-major workspace of a factorisation: the matrix, the identity up to `padded` rows and columns,
// and then the probes and each row's number. Of a symmetric matrix it takes the upper triangle, with zeros
// below. A group of ACROSS x DOWN work-items has a tile of EDGE x EDGE elements, and also sums its columns.

#include "algo/solve/kernels/real.clh"
#include "algo/solve/kernels/shared.clh"

#define SHARE (EDGE / ACROSS)

// Adds the magnitudes in this work-item's columns of the tile, or in its rows. A sum of 64ths cannot
// overflow.
INLINE void add_lines(real* sums, const local real (*tile)[EDGE + 1], bool rows) {
#if ACROSS == 1
  // A CPU's compiler does not find these vectors by itself.
  for (int j = 0; j < EDGE; j += LANES) {
    vector sum = load_vector(0, sums + j);
    for (int k = 0; k < EDGE && !rows; ++k) sum += fabs(load_vector(0, tile[k] + j)) * (real)0x1p-6F;
    store_vector(sum, 0, sums + j);
  }
  for (int i = 0; i < EDGE && rows; ++i) {
    vector sum = (vector)(0);
    for (int j = 0; j < EDGE; j += LANES) sum += fabs(load_vector(0, tile[i] + j)) * (real)0x1p-6F;
    real lanes[LANES];
    store_vector(sum, 0, lanes);
    quad total = (quad)(0);
    for (int lane = 0; lane < LANES; lane += 4) total += vload4(0, lanes + lane);
    sums[i] += (total.x + total.y) + (total.z + total.w);
  }
#else
  for (int k = 0; k < EDGE; ++k) {
    for (int s = 0; s < SHARE; ++s) {
      const int line = s * ACROSS + get_local_id(0);
      sums[s] = fma(fabs(rows ? tile[line][k] : tile[k][line]), (real)0x1p-6F, sums[s]);
    }
  }
#endif
}

// `column_sums` has a row for each row of tiles. A symmetric matrix's tile also stands for its mirror image.
INLINE void sum_columns(const local real (*tile)[EDGE + 1], int row, int column, int order, bool symmetric,
                        bool mirrored, global real* column_sums) {
  real sums[SHARE] = {0};
  const bool both = symmetric && row == column;
  if (!mirrored) add_lines(sums, tile, false);
  if (mirrored || both) add_lines(sums, tile, true);
  column_sums += (long)((mirrored ? column : row) / EDGE) * order;
  for (int s = 0; s < SHARE; ++s) {
    const int line = s * ACROSS + get_local_id(0), j = (mirrored ? row : column) + line;
    if (j < order) column_sums[j] = sums[s] - (both ? fabs(tile[line][line]) / 64 : 0);
  }
}

kernel GROUP(ACROSS, DOWN) void load(const global real* restrict a, long row_step, long column_step,
                                     int order, int symmetric, global real* restrict work, long stride,
                                     int padded, global real* restrict column_sums) {
  local real tile[EDGE][EDGE + 1];
  const int column = get_group_id(0) * EDGE, row = get_group_id(1) * EDGE;
  const int x = get_local_id(0), y = get_local_id(1);
  const bool reads = row < order && column < order && !(symmetric && column < row);
  const bool inside = row + EDGE <= order && column + EDGE <= order;

  // Neighbours read along whichever of rows and columns is contiguous.
  const bool turn = column_step != 1;
  const long line_step = turn ? column_step : row_step;
  const global real* from = a + row * row_step + column * column_step + y * line_step + x;
  const bool whole = reads && inside && !(symmetric && column == row);
  if (whole && ACROSS == 1 && turn) {
    for (int line = 0; line < EDGE; ++line) {
#pragma unroll
      for (int place = 0; place < EDGE; ++place) tile[place][line] = from[line * line_step + place];
    }
  } else if (whole) {
    for (int line = 0; line < EDGE; line += DOWN) {
      for (int place = 0; place < EDGE; place += ACROSS) {
        const real value = from[line * line_step + place];
        *(turn ? &tile[place + x][line + y] : &tile[line + y][place + x]) = value;
      }
    }
  } else if (reads) {
    for (int line = 0; line < EDGE; line += DOWN) {
      for (int place = 0; place < EDGE; place += ACROSS) {
        const int i = turn ? place + x : line + y, j = turn ? line + y : place + x;
        const bool wanted = row + i < order && column + j < order && !(symmetric && column + j < row + i);
        tile[i][j] = wanted ? from[line * line_step + place] : 0;
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  work += row * stride + column;
  if (inside && ACROSS == 1) {
    for (int i = 0; i < EDGE; ++i) {
      for (int j = 0; j < EDGE; j += LANES)
        store_vector(reads ? load_vector(0, tile[i] + j) : (vector)(0), 0, work + i * stride + j);
    }
  } else if (inside) {
    for (int i = 0; i < EDGE; i += DOWN) {
      for (int j = 0; j < EDGE; j += ACROSS) work[(i + y) * stride + j + x] = reads ? tile[i + y][j + x] : 0;
    }
  } else {
    for (int i = y; i < EDGE && row + i < padded; i += DOWN) {
      for (int j = x; j < EDGE && column + j < stride; j += ACROSS) {
        const int r = row + i, c = column + j, behind = c - padded;
        real value = behind == ROW_NUMBER_OFFSET ? r : r == c;
        if (r < order && c < order) value = reads ? tile[i][j] : 0;
        if (r < order && behind >= 0 && behind < PROBE_COUNT) {
          // With the diagonal's roots in them, Cholesky's probes are blind to scaling, as its errors are.
          value = probe_element(r * PROBE_COUNT + behind) *
                  (symmetric ? sqrt(fabs(a[r * (row_step + column_step)])) : 1);
        }
        work[i * stride + j] = value;
      }
    }
  }

  const local real(*loaded)[EDGE + 1] = (const local real(*)[EDGE + 1]) tile;
  if (reads && y == 0) sum_columns(loaded, row, column, order, symmetric, false, column_sums);
  if (reads && y == DOWN - 1 && symmetric && row != column)
    sum_columns(loaded, row, column, order, true, true, column_sums);
}
