// LU with partial pivoting of WIDTH columns that lie in the registers of one Hopper cluster, ROWS rows to a
// thread. For each column, every block sends its best row to all blocks, and each picks the same pivot from
// what it got. The blocks of a cluster run together, so none waits for one that has not started.
//
// Rows stay in their threads and only note their position. They are rotated by one element in each step, so
// the current column is always the first register and the loop over the columns need not be unrolled.

#include "algo/solve/kernels/real.cuh"

constexpr int blocks = 8, warps = 8;
constexpr int pieces = WIDTH * sizeof(real) / sizeof(uint4);

union Row {
  real values[WIDTH];
  uint4 piece[pieces];
};

struct alignas(8) Claim {
  unsigned key;  // Orders the magnitudes by their leading 32 bits, NaN first. It is 0 for no row.
  int position;
};

struct Inbox {
  Row rows[blocks];
  Claim claims[blocks];
};

// A warp is at most one step ahead of any other in the cluster, so two of each take turns.
struct Exchange {
  Inbox inboxes[2];
  unsigned long long arrivals[2];
  unsigned keys[2][warps];
};

__device__ unsigned key_of(float value) { return __float_as_uint(value) | 0x80000000; }
__device__ unsigned key_of(double value) { return __double2hiint(value) | 0x80000000; }

__device__ int lane_of_largest(unsigned key) {
  return __ffs(__ballot_sync(all_lanes, key == __reduce_max_sync(all_lanes, key))) - 1;
}

__device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

__device__ unsigned address_in(int block, const void* pointer) {
  unsigned address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(pointer)), "r"(block));
  return address;
}

// Stores into another block's shared memory, and counts the bytes at its barrier.
template <class T>
__device__ void send(int block, T* to, T value, unsigned long long* barrier) {
  const unsigned target = address_in(block, to), counter = address_in(block, barrier);
  if constexpr (sizeof(T) == 8) {
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];" ::"r"(target),
                 "l"(reinterpret_cast<unsigned long long&>(value)), "r"(counter)
                 : "memory");
  } else {
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(target),
                 "r"(reinterpret_cast<unsigned&>(value)), "r"(counter)
                 : "memory");
  }
}

__device__ void expect_bytes(unsigned long long* barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
               "r"(bytes)
               : "memory");
}

__device__ void wait_for(unsigned long long* barrier, int phase) {
  for (Watchdog watchdog;; watchdog.tick()) {
    unsigned done;
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(shared_address(barrier)), "r"(phase)
        : "memory");
    if (done) return;
  }
}

__device__ void cluster_arrive() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
__device__ void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// In memory a warp's lanes take neighbouring pieces of its 32 rows, which they trade here for whole rows.
struct Staging {
  uint4 piece[32][pieces + 1];

  __device__ static int row_of(int i) { return (i * 32 + threadIdx.x % 32) / pieces; }
  __device__ uint4& in_memory_order(int i) { return piece[row_of(i)][threadIdx.x % pieces]; }
  __device__ uint4& in_own_row(int i) { return piece[threadIdx.x % 32][i]; }
};

__device__ uint4* piece_in(real* a, long stride, int row) {
  return reinterpret_cast<uint4*>(a + row * stride) + threadIdx.x % pieces;
}

// Rows past the end repeat the last one.
__device__ void load_rows(Row (&mine)[ROWS], real* a, long stride, int first, int rows, Staging& staging) {
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
#pragma unroll
    for (int i = 0; i < pieces; ++i) {
      mine[r].piece[i] = *piece_in(a, stride, min(first + Staging::row_of(i) * ROWS + r, rows - 1));
    }
  }
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
#pragma unroll
    for (int i = 0; i < pieces; ++i) staging.in_memory_order(i) = mine[r].piece[i];
    __syncwarp();
#pragma unroll
    for (int i = 0; i < pieces; ++i) mine[r].piece[i] = staging.in_own_row(i);
    __syncwarp();
  }
}

__device__ void store_row(const Row& row, real* a, long stride, int position, Staging& staging) {
#pragma unroll
  for (int i = 0; i < pieces; ++i) staging.in_own_row(i) = row.piece[i];
  __syncwarp();
#pragma unroll
  for (int i = 0; i < pieces; ++i) {
    const int target = __shfl_sync(all_lanes, position, Staging::row_of(i));
    const uint4 piece = staging.in_memory_order(i);
    if (target >= 0) *piece_in(a, stride, target) = piece;
  }
  __syncwarp();
}

// See move_rows for `moves`.
extern "C" __global__ void __cluster_dims__(blocks, 1, 1) __launch_bounds__(32 * warps, 1)
    factor_panel(real* a, long stride, int rows, int* moves) {
  extern __shared__ Staging stagings[];
  __shared__ Exchange storage;
  // The compiler would work the address out again in every step, on the path that all wait for.
  unsigned address = shared_address(&storage);
  asm("" : "+r"(address));
  auto& [inboxes, arrivals, all_keys] = *static_cast<Exchange*>(__cvta_shared_to_generic(address));
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * ROWS;

  if (threadIdx.x < 2) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(arrivals + threadIdx.x))
                 : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  __syncthreads();
  cluster_arrive();
  Row mine[ROWS];
  load_rows(mine, a, stride, first - lane * ROWS, rows, stagings[warp]);
  int positions[ROWS];
#pragma unroll
  for (int r = 0; r < ROWS; ++r) positions[r] = first + r < rows ? first + r : -1;
  cluster_wait();

#pragma unroll 1
  for (int j = 0; j < WIDTH; ++j) {
    unsigned* const keys = all_keys[j % 2];
    Inbox& inbox = inboxes[j % 2];
    unsigned long long* const arrival = arrivals + j % 2;
    if (threadIdx.x == 0) expect_bytes(arrival, sizeof(inbox));

    Claim claim{0, -1};
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      const unsigned key = positions[r] >= j ? key_of(mine[r].values[0]) : 0;
      if (key > claim.key) claim = {key, positions[r]};
    }
    const unsigned warp_key = __reduce_max_sync(all_lanes, claim.key);
    if (lane == 0) keys[warp] = warp_key;
    __syncthreads();

    if (warp == lane_of_largest(keys[lane % warps])) {
      const int best = __ffs(__ballot_sync(all_lanes, claim.key == warp_key)) - 1;
      claim = {warp_key, __shfl_sync(all_lanes, claim.position, best)};
      if (lane < blocks) send(lane, &inbox.claims[blockIdx.x], claim, arrival);
      Row& outbox = *reinterpret_cast<Row*>(&stagings[warp]);
#pragma unroll
      for (int r = 0; r < ROWS; ++r) {
        if (lane == best && positions[r] == claim.position) outbox = mine[r];
      }
      __syncwarp();
      // The row's tail holds its finished multipliers, which must not be subtracted from others.
      const real value = lane < WIDTH - j ? outbox.values[lane] : 0;
#pragma unroll
      for (int block = 0; block < blocks; ++block) {
        if (lane < WIDTH) send(block, &inbox.rows[blockIdx.x].values[lane], value, arrival);
      }
    }
    wait_for(arrival, j / 2 % 2);

    const int best = lane_of_largest(inbox.claims[lane % blocks].key);
    const int pivot_position = inbox.claims[best].position;
    const Row pivot = inbox.rows[best];
    const real reciprocal = 1 / pivot.values[0];
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      positions[r] = positions[r] == pivot_position ? j : positions[r] == j ? pivot_position : positions[r];
      real* const values = mine[r].values;
      const real head = values[0],
                 factor = positions[r] > j ? quotient(head, pivot.values[0], reciprocal) : 0;
#pragma unroll
      for (int k = 1; k < WIDTH; ++k) values[k - 1] = fma(-factor, pivot.values[k], values[k]);
      values[WIDTH - 1] = positions[r] > j ? factor : head;
    }
  }

  cluster_arrive();
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
    store_row(mine[r], a, stride, positions[r], stagings[warp]);
    if (positions[r] >= 0 && positions[r] < WIDTH) moves[positions[r]] = first + r;
    if (first + r < WIDTH) moves[WIDTH + first + r] = positions[r];
  }
  cluster_wait();
}
