// Replaces the upper triangle of `order` rows, a multiple of BAND up to ORDER, by its Cholesky factor U. One
// group of SIDE x SIDE work-items does it, each with every SIDE-th element of every SIDE-th row in registers.
//
// Rows are finished a band at a time, with a work-item for each column. All of these factor the band's
// diagonal block for themselves, which spares the barriers between its rows. Roots are taken only of what is
// stored, and a pivot that has none stays on the diagonal.

#include "algo/solve/kernels/real.clh"

#define BAND 8
#define PART (ORDER / SIDE)

#if SIDE > 1
#define RUN (SIDE * SIDE / BAND)
#define UNROLL _Pragma("unroll")
#else
#define RUN 1
#define UNROLL
#endif

typedef struct {
  real pivots[BAND], reciprocals[BAND];
  real factors[BAND][BAND];  // Row i loses factors[k][i] times row k.
} Block;

INLINE void factor_block(Block* block, const local real* corner) {
  real rest[BAND][BAND];
#pragma unroll
  for (int i = 0; i < BAND; ++i) {
#pragma unroll
    for (int j = 0; j < BAND; j += 4) load_quad(rest[i] + j, corner + i * ORDER + j);
  }
#pragma unroll
  for (int k = 0; k < BAND; ++k) {
    block->pivots[k] = rest[k][k];
    block->reciprocals[k] = 1 / rest[k][k];
#pragma unroll
    for (int i = 0; i < BAND; ++i) {
      if (i <= k) continue;
      block->factors[k][i] = QUOTIENT(rest[k][i], rest[k][k], block->reciprocals[k]);
#pragma unroll
      for (int j = 0; j < BAND; ++j) {
        if (j >= i) rest[i][j] = fma(-block->factors[k][i], rest[k][j], rest[i][j]);
      }
    }
  }
}

// Gives a column of the band after its updates from the band's own rows, and the same over the pivots.
INLINE void eliminate(const Block* block, const local real* column, real* values, real* factors) {
#pragma unroll
  for (int i = 0; i < BAND; ++i) {
    values[i] = column[i * ORDER];
#pragma unroll
    for (int k = 0; k < BAND; ++k) {
      if (k < i) values[i] = fma(-block->factors[k][i], values[k], values[i]);
    }
    factors[i] = QUOTIENT(values[i], block->pivots[i], block->reciprocals[i]);
  }
}

kernel GROUP(SIDE, SIDE) void factor_diagonal(global real* a, long stride, int order) {
  local quad band_quads[BAND * ORDER / 4], all_values[BAND / 4][ORDER], all_factors[BAND / 4][ORDER];
  local real* band = (local real*)band_quads;
  const int x = get_local_id(0), y = get_local_id(1), item = y * SIDE + x;
  real mine[PART][PART];
  UNROLL for (int i = 0; i < PART; ++i) {
    UNROLL for (int j = i; j < PART; ++j) {
      const int row = i * SIDE + y, column = j * SIDE + x;
      mine[i][j] = row <= column && column < order ? a[row * stride + column] : 0;
    }
  }

  for (int first = 0; first < order; first += BAND) {
    UNROLL for (int i = 0; i < PART; ++i) {
      const int row = i * SIDE + y - first;
      if (row < 0 || row >= BAND) continue;
      UNROLL for (int j = i; j < PART; ++j) band[row * ORDER + j * SIDE + x] = mine[i][j];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    if (first + item < ORDER) {
      Block block;
      factor_block(&block, band + first);
      for (int column = first + item; column < ORDER; column += SIDE * SIDE) {
        real values[BAND], factors[BAND];
        eliminate(&block, band + column, values, factors);
#pragma unroll
        for (int k = 0; k < BAND; k += 4) {
          store_quad((local real*)&all_values[k / 4][column], values + k);
          store_quad((local real*)&all_factors[k / 4][column], factors + k);
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // The band is stored by runs of work-items, one for each row.
    for (int k = item / RUN; k < BAND; k += SIDE * SIDE / RUN) {
      const local real* values = (const local real*)all_values[k / 4] + k % 4;
      const real pivot = values[4 * (first + k)];
      const real root = pivot > 0 && can_divide_by(pivot) ? sqrt(pivot) : 1, reciprocal = 1 / root;
      global real* row = a + (first + k) * stride;
      UNROLL for (int left = 0; left < ORDER; left += RUN) {
        const int column = left + item % RUN;
        if (column < first + k || column >= order) continue;
        row[column] = root == 1 ? values[4 * column] : QUOTIENT(values[4 * column], root, reciprocal);
      }
    }

    const int part = (first + BAND) / SIDE;
#pragma unroll
    for (int k = 0; k < BAND / 4; ++k) {
      quad above[PART];
      UNROLL for (int j = 0; j < PART; ++j) {
        if (j >= part) above[j] = all_values[k][j * SIDE + x];
      }
      UNROLL for (int i = 0; i < PART; ++i) {
        if (i < part) continue;
        const quad f = -all_factors[k][i * SIDE + y];
        UNROLL for (int j = i; j < PART; ++j) {
          mine[i][j] = fma(f.w, above[j].w,
                           fma(f.z, above[j].z, fma(f.y, above[j].y, fma(f.x, above[j].x, mine[i][j]))));
        }
      }
    }
  }
}
