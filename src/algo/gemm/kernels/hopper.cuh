#pragma once

// What Hopper's tensor-core kernels share. A block stays on its multiprocessor and takes tile after tile of
// 128 rows. One thread has the copy engine fill a ring of shared memory; two warpgroups, of 64 rows each,
// multiply what it holds. The CLUSTER blocks of a cluster work on tiles above one another, and each loads a
// part of b for all of them.

#include "algo/gemm/kernels/fragments.cuh"

constexpr int tile_m = 128;
constexpr int tile_k = 64;
constexpr int warpgroup = 128;
constexpr int block_threads = 3 * warpgroup;
constexpr unsigned short whole_cluster = (1 << CLUSTER) - 1;

struct Tile {
  int product, slice, row, column;
  int first_step, last_step;  // in units of tile_k
};

template <int tile_n, class Visit>
INLINE void for_each_tile(const Product& p, Visit visit) {
  const int rows = steps_over(p.m, tile_m * CLUSTER), columns = steps_over(p.n, tile_n);
  for (int index = blockIdx.x / CLUSTER; index < rows * columns * p.slices * p.count;
       index += gridDim.x / CLUSTER) {
    Tile tile;
    locate_tile(index % (rows * columns), rows, columns, 16 / CLUSTER, &tile.row, &tile.column);
    tile.row *= tile_m * CLUSTER;
    tile.column *= tile_n;
    if (!wants_any(&p, tile.row, tile.column, tile_m * CLUSTER, tile_n)) continue;
    tile.row += blockIdx.x % CLUSTER * tile_m;
    tile.slice = index / (rows * columns) % p.slices;
    tile.product = index / (rows * columns) / p.slices;
    tile.first_step = tile.slice * (p.slice_k / tile_k);
    tile.last_step = min(steps_over(p.k, tile_k), tile.first_step + p.slice_k / tile_k);
    visit(tile);
  }
}

template <int size>
INLINE void write_tile(const Product& p, float alpha, float beta, float* c, const Tile& tile,
                       float (&sums)[size]) {
  c += tile.product * p.c_batch_step + tile.slice * p.c_slice_step;
  // In pieces, as there are no registers to spare for more of c.
#pragma unroll
  for (int i = 0; i < size; i += 32) {
    write_fragments<32>(p, alpha, beta, c, tile.row + threadIdx.x / 32 * 16, tile.column + 2 * i, sums + i);
  }
}

// The shuffle tells the compiler that a warp's threads agree, so that descriptors stay in uniform registers.
INLINE unsigned uniform(unsigned value) { return __shfl_sync(~0u, value, 0); }
INLINE unsigned warpgroup_index() { return uniform(threadIdx.x / warpgroup); }

INLINE void sync_cluster() { asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory"); }

// Each stage has one barrier that says it is full, and one that says the whole cluster has finished with it.
template <int stages, int stage_bytes>
class Ring {
 public:
  INLINE Ring() {
    extern __shared__ char ring_memory[];
    base_ = (shared_address(ring_memory) + 1023) & ~1023u;
    if (threadIdx.x < stages) {
      asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(full(threadIdx.x)));
      asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(empty(threadIdx.x)), "n"(8 * CLUSTER));
      asm volatile("fence.mbarrier_init.release.cluster;");
    }
    sync_cluster();
  }

  INLINE unsigned data() const { return base_ + stage_ * stage_bytes; }
  INLINE unsigned full() const { return full(stage_); }
  INLINE int stage() const { return stage_; }

  INLINE void begin_filling() const {
    wait(empty(stage_), lap_ ^ 1);
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(full()), "n"(stage_bytes)
                 : "memory");
  }

  INLINE void wait_until_full() const { wait(full(), lap_); }

  // Called by each of the 8 multiplying warps.
  INLINE void release(int stage) const {
    if (threadIdx.x % 32 >= CLUSTER) return;
    asm volatile(
        "{ .reg .b32 remote;\n"
        "mapa.shared::cluster.u32 remote, %0, %1;\n"
        "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(empty(stage)),
        "r"(threadIdx.x % 32)
        : "memory");
  }

  INLINE void advance() {
    if (++stage_ < stages) return;
    stage_ = 0;
    lap_ ^= 1;
  }

 private:
  INLINE unsigned full(int stage) const { return base_ + stages * stage_bytes + 16 * stage; }
  INLINE unsigned empty(int stage) const { return full(stage) + 8; }

  static INLINE void wait(unsigned barrier, int lap) {
    asm volatile(
        "{ .reg .pred done;\n"
        "again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n"
        "@!done bra again; }" ::"r"(barrier),
        "r"(lap)
        : "memory");
  }

  unsigned base_;
  int stage_ = 0;
  int lap_ = 0;
};

// Gives the last warpgroup's registers to the other two. Its other warps fetch c into the cache meanwhile.
template <class Load, class Multiply>
INLINE void divide_work(Load load, Multiply multiply) {
  if (warpgroup_index() == 2) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x == 2 * warpgroup) load();
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    multiply();
  }
  // No block may leave while another can still signal its barriers.
  if (CLUSTER > 1) sync_cluster();
}

// Asks for the tile's old elements, so that they are in the cache once the sums are ready.
template <int tile_n>
INLINE void prefetch_tile(const Product& p, const float* c, const Tile& tile) {
  const int row = tile.row + threadIdx.x / 2;
  c += tile.product * p.c_batch_step + row * p.c_row_step;
#pragma unroll
  for (int i = 0; i < tile_n; i += 64) {
    const int column = tile.column + i + threadIdx.x % 2 * 32;
    if (wants(&p, row, column)) asm volatile("prefetch.global.L2 [%0];" ::"l"(c + column));
  }
}

// Operands lie in squares of 64 x 64 16-bit elements, whose lines of 128 bytes have the 128-byte swizzle.
constexpr int square_bytes = 64 * 64 * 2;

// An address within the block's own shared memory, without the block's rank in its cluster.
INLINE unsigned within_block(unsigned address) { return uniform(address) & 0x3fc00; }

// The descriptor of the 16 values of k from `k` on, in the squares that start at `address`.
template <bool along_k>
INLINE unsigned long long describe(unsigned address, int k) {
  constexpr unsigned long long swizzle = 1ull << 62, eight_lines = 1024ull / 16 << 32;
  constexpr unsigned next_square = (along_k ? 1 : square_bytes / 16) << 16;
  return swizzle | eight_lines | (next_square + address / 16 + k * (along_k ? 2 : 128) / 16);
}

INLINE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int pending>
INLINE void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

// Keeps the compiler from moving uses of the sums across a wait.
template <int size>
INLINE void pin(float (&sums)[size]) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

#ifdef BF16
#define WGMMA_TYPES ".f32.bf16.bf16"
#else
#define WGMMA_TYPES ".f32.f16.f16"
#endif

// clang-format off
#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_64(i) SUMS_16(i), SUMS_16(i + 16), SUMS_16(i + 32), SUMS_16(i + 48)
#define FIRST_64 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, " \
  "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, " \
  "%42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, " \
  "%62, %63"
#define SECOND_64 \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, " \
  "%84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, " \
  "%103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, " \
  "%119, %120, %121, %122, %123, %124, %125, %126, %127"
// clang-format on

// Starts sums = a * b, or sums += a * b, for 64 rows, 2 * size columns and 16 values of k.
template <bool a_along_k, bool b_along_k, int size>
INLINE void start_product(float (&sums)[size], unsigned a, unsigned b, int k, bool add) {
  const auto a_descriptor = describe<a_along_k>(a, k), b_descriptor = describe<b_along_k>(b, k);
  if constexpr (size == 64) {
    asm volatile(
        "{ .reg .pred add; setp.ne.b32 add, %66, 0;\n"
        "wgmma.mma_async.sync.aligned.m64n128k16" WGMMA_TYPES " {" FIRST_64
        "}, %64, %65, add, 1, 1, %67, %68; }"
        : SUMS_64(0)
        : "l"(a_descriptor), "l"(b_descriptor), "r"(int{add}), "n"(int{!a_along_k}), "n"(int{!b_along_k}));
  } else {
    asm volatile(
        "{ .reg .pred add; setp.ne.b32 add, %130, 0;\n"
        "wgmma.mma_async.sync.aligned.m64n256k16" WGMMA_TYPES " {" FIRST_64 ", " SECOND_64
        "}, %128, %129, add, 1, 1, %131, %132; }"
        : SUMS_64(0), SUMS_64(64)
        : "l"(a_descriptor), "l"(b_descriptor), "r"(int{add}), "n"(int{!a_along_k}), "n"(int{!b_along_k}));
  }
}
