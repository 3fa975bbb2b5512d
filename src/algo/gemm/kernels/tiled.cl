// The product for GPUs. A group computes TILE_M x TILE_N elements of c, and a work-item ITEM_M x ITEM_N of
// them in registers. Slabs of TILE_K pass through local memory; the next is fetched while one is multiplied.
//
// A_ALONG_K and B_ALONG_K say in which direction an operand is contiguous. With ALIGNED, both consist of
// whole runs.

#include "algo/gemm/kernels/numbers.clh"

#define ITEMS_M (TILE_M / ITEM_M)
#define ITEMS_N (TILE_N / ITEM_N)
#define ITEMS (ITEMS_M * ITEMS_N)
#define WIDTH (ALIGNED ? RUN : 1)

// Where registers allow, a sum is moved into a total after every 64 terms, which loses fewer digits.
#define SHORT_SUMS (ITEM_M * ITEM_N * REAL_BYTES * PARTS <= 128)

// A slab is stored by k, with a run of padding that spreads transposing stores over the banks.
#define PITCH(lines) ((lines) + RUN)
#define SLAB_RUNS(lines) (TILE_K * PITCH(lines) / RUN)
#define SHARE(lines) (TILE_K * (lines) / ITEMS)

// Where in a slab a work-item's fetch number `i` lies. Neighbours fetch neighbouring addresses.
INLINE void place(int item, int i, int lines, bool along_k, int* line, int* k) {
  const int across = (along_k ? TILE_K : lines) / WIDTH;
  const int inner = (item % across + i * ITEMS % across) * WIDTH;
  const int outer = item / across + i * ITEMS / across;
  *line = along_k ? outer : inner;
  *k = along_k ? inner : outer;
}

// `from` is the address of the work-item's first fetch. Lines past the matrix keep stale values, which reach
// no stored result; elements before `first_k` are left at zero.
INLINE void fetch(number* share, const global stored* from, long stride, int item, int lines, bool along_k,
                  int valid_lines, int first_k) {
#pragma unroll
  for (int i = 0; i < SHARE(lines) / WIDTH; ++i) {
    int line, k, line_offset, k_offset;
    place(item, 0, lines, along_k, &line, &k);
    place(0, i, lines, along_k, &line_offset, &k_offset);
    if (line < valid_lines - line_offset && (first_k == 0 || k + k_offset >= first_k)) {
      const global stored* at =
          from + (along_k ? line_offset * stride + k_offset : k_offset * stride + line_offset);
#if ALIGNED
      scatter(*(const global run*)at, share + i * RUN);
#else
      share[i] = load(at);
#endif
    }
  }
}

INLINE void deposit(local run* slab, const number* share, long sign, int item, int lines, bool along_k) {
#pragma unroll
  for (int i = 0; i < SHARE(lines) / WIDTH; ++i) {
    int line, k;
    place(item, i, lines, along_k, &line, &k);
    local number* at = (local number*)slab + k * PITCH(lines) + line;
    number values[RUN];
#pragma unroll
    for (int j = 0; j < WIDTH; ++j) values[j] = with_sign(share[i * WIDTH + j], sign);
    if (ALIGNED && !along_k) {
      *(local run*)at = join(values);
    } else {
#pragma unroll
      for (int j = 0; j < WIDTH; ++j) at[j * PITCH(lines)] = values[j];
    }
  }
}

// A work-item's lines come in runs, which alternate with those of the other `items`.
INLINE int spread(int i, int items) { return i / RUN * items * RUN + i % RUN; }

INLINE void read_lines(number* to, const local run* slab, int k, int lines, int count) {
#pragma unroll
  for (int i = 0; i < count / RUN; ++i)
    scatter(slab[k * (PITCH(lines) / RUN) + i * (lines / count)], to + i * RUN);
}

// Going back and forth lets each multiply-add reuse a register of the one before.
INLINE void accumulate(number sums[ITEM_M][ITEM_N], const number* a, const number* b) {
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) {
#pragma unroll
    for (int step = 0; step < ITEM_N; ++step) {
      const int j = i % 2 ? ITEM_N - 1 - step : step;
      sums[i][j] = multiply_add(a[i], b[j], sums[i][j]);
    }
  }
}

INLINE void move_into(number totals[ITEM_M][ITEM_N], number sums[ITEM_M][ITEM_N]) {
#pragma unroll
  for (int i = 0; i < ITEM_M * ITEM_N; ++i) {
    totals[i / ITEM_N][i % ITEM_N] += sums[i / ITEM_N][i % ITEM_N];
    sums[i / ITEM_N][i % ITEM_N] = (number)(0);
  }
}

// All of c's old elements are read before any is written, so that the reads overlap.
INLINE void write_runs(global number* c, long row_step, number sums[ITEM_M][ITEM_N], number beta) {
  if (!is_zero(beta)) {
#pragma unroll
    for (int i = 0; i < ITEM_M; ++i) {
#pragma unroll
      for (int j = 0; j < ITEM_N; j += RUN) {
        number old[RUN];
        scatter(*(const global run*)(c + spread(i, ITEMS_M) * row_step + spread(j, ITEMS_N)), old);
#pragma unroll
        for (int r = 0; r < RUN; ++r) sums[i][j + r] += times(beta, old[r]);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) {
#pragma unroll
    for (int j = 0; j < ITEM_N; j += RUN) {
      *(global run*)(c + spread(i, ITEMS_M) * row_step + spread(j, ITEMS_N)) = join(&sums[i][j]);
    }
  }
}

INLINE void write_elements(global number* c, const Product* p, int row, int column,
                           number sums[ITEM_M][ITEM_N], number beta) {
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) {
    const int down = spread(i, ITEMS_M);
    global number* line = c + down * p->c_row_step;
    const int first = row + down + p->lowest - column;
    const int last = row + down < p->m ? min(p->n - 1, row + down + p->highest) - column : -1;
#pragma unroll
    for (int j = 0; j < ITEM_N; ++j) {
      const int right = spread(j, ITEMS_N);
      if (!is_zero(beta) && right >= first && right <= last) sums[i][j] += times(beta, line[right]);
    }
#pragma unroll
    for (int j = 0; j < ITEM_N; ++j) {
      const int right = spread(j, ITEMS_N);
      if (right >= first && right <= last) line[right] = sums[i][j];
    }
  }
}

// Groups are tiles by slices by products. `served` is null, or marks the squares that need no work.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void tiled(Product p, number alpha, number beta,
                                                                     const global stored* restrict a,
                                                                     const global stored* restrict b,
                                                                     global number* c,
                                                                     const global uchar* served) {
  local run a_slabs[2 * SLAB_RUNS(TILE_M)];
  local run b_slabs[2 * SLAB_RUNS(TILE_N)];

  const int item = get_local_id(0), slice = get_group_id(1), product = get_group_id(2);
  int row, column;
  locate_tile(get_group_id(0), steps_over(p.m, TILE_M), steps_over(p.n, TILE_N), 16, &row, &column);
  row *= TILE_M;
  column *= TILE_N;
  if (!wants_any(&p, row, column, TILE_M, TILE_N)) return;
  if (served) {
    const long down = ((long)product * p.slices + slice) * steps_over(p.m, verdict_tile) + row / verdict_tile;
    if (served[down * steps_over(p.n, verdict_tile) + column / verdict_tile]) return;
  }

  // The first slab is the short one, so that the loop needs no check of k.
  const int depth = min(p.slice_k, p.k - slice * p.slice_k);
  const int slabs = steps_over(depth, TILE_K);
  const int skipped = slabs * TILE_K - depth;
  const long a_stride = A_ALONG_K ? p.a.line_step : p.a.k_step;
  const long b_stride = B_ALONG_K ? p.b.line_step : p.b.k_step;
  int line, k;
  place(item, 0, TILE_M, A_ALONG_K, &line, &k);
  a += product * p.a.batch_step + (row + line) * p.a.line_step +
       (slice * p.slice_k - skipped + k) * p.a.k_step;
  place(item, 0, TILE_N, B_ALONG_K, &line, &k);
  b += product * p.b.batch_step + (column + line) * p.b.line_step +
       (slice * p.slice_k - skipped + k) * p.b.k_step;

  number a_share[SHARE(TILE_M)] = {0}, b_share[SHARE(TILE_N)] = {0};
  fetch(a_share, a, a_stride, item, TILE_M, A_ALONG_K, p.m - row, skipped);
  fetch(b_share, b, b_stride, item, TILE_N, B_ALONG_K, p.n - column, skipped);
  deposit(a_slabs, a_share, p.a.imaginary_sign, item, TILE_M, A_ALONG_K);
  deposit(b_slabs, b_share, p.b.imaginary_sign, item, TILE_N, B_ALONG_K);
  barrier(CLK_LOCAL_MEM_FENCE);

  // Pairs of neighbours read the same lines of either operand, which halves the time of a wide local read.
  const int item_m = item / (2 * ITEMS_N) * 2 + item % 2, item_n = item / 2 % ITEMS_N;
  number sums[ITEM_M][ITEM_N] = {{0}}, totals[ITEM_M][ITEM_N] = {{0}};
  number a_lines[2][ITEM_M], b_lines[2][ITEM_N];
  read_lines(a_lines[0], a_slabs + item_m, 0, TILE_M, ITEM_M);
  read_lines(b_lines[0], b_slabs + item_n, 0, TILE_N, ITEM_N);

  // A fetch is used in the loop's next turn, which keeps compilers from putting it off to save registers.
#define FETCH_NEXT(wanted)                                                           \
  a += A_ALONG_K ? TILE_K : TILE_K * a_stride;                                       \
  b += B_ALONG_K ? TILE_K : TILE_K * b_stride;                                       \
  fetch(a_share, a, a_stride, item, TILE_M, A_ALONG_K, (wanted) ? p.m - row : 0, 0); \
  fetch(b_share, b, b_stride, item, TILE_N, B_ALONG_K, (wanted) ? p.n - column : 0, 0)
  // Each step reads the next one's lines first. The last step's come from the new slab.
#define STEP(now, next_k)                                                          \
  read_lines(a_lines[1 - (now)], a_slabs + a_at + item_m, next_k, TILE_M, ITEM_M); \
  read_lines(b_lines[1 - (now)], b_slabs + b_at + item_n, next_k, TILE_N, ITEM_N); \
  accumulate(sums, a_lines[now], b_lines[now])

  FETCH_NEXT(slabs > 1);
  int a_at = 0, b_at = 0;
  for (int left = slabs; left > 0; --left) {
#ifdef DELAYS_ARITHMETIC
    // Unrolled, all the steps' lines would be read before the first is multiplied, and would spill.
#pragma unroll 1
    for (int step = 1; step < TILE_K - 1; step += 2) {
      STEP(0, step);
      STEP(1, step + 1);
    }
    STEP(0, TILE_K - 1);
#else
#pragma unroll
    for (int step = 0; step < TILE_K - 1; ++step) {
      STEP(step % 2, step + 1);
    }
#endif
    a_at = SLAB_RUNS(TILE_M) - a_at;
    b_at = SLAB_RUNS(TILE_N) - b_at;
    deposit(a_slabs + a_at, a_share, p.a.imaginary_sign, item, TILE_M, A_ALONG_K);
    deposit(b_slabs + b_at, b_share, p.b.imaginary_sign, item, TILE_N, B_ALONG_K);
    barrier(CLK_LOCAL_MEM_FENCE);
    FETCH_NEXT(left > 2);
    STEP(1, 0);
    if (SHORT_SUMS && left % (64 / TILE_K) == 1) move_into(totals, sums);
  }

#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) {
#pragma unroll
    for (int j = 0; j < ITEM_N; ++j) sums[i][j] = times(alpha, SHORT_SUMS ? totals[i][j] : sums[i][j]);
  }
  const bool whole = p.c_aligned && wants_all(&p, row, column, TILE_M, TILE_N);
  row += item_m * RUN;
  column += item_n * RUN;
  c += product * p.c_batch_step + slice * p.c_slice_step + row * p.c_row_step + column;
  if (whole) {
    write_runs(c, p.c_row_step, sums, beta);
  } else {
    write_elements(c, &p, row, column, sums, beta);
  }
}
