#pragma once

// How 16-bit operands reach a warp's tensor cores. A *slab* is what one step of k needs of an operand's
// lines. All threads copy slabs into a ring of STAGES stages in shared memory, and each warp reads *squares*
// of 16 lines by 16 values of k from there into registers.
//
// With TURING, only that generation's instructions are used. Copies then pass through registers.

#include "algo/gemm/kernels/swizzled.cuh"
#include "algo/gemm/kernels/warps.cuh"

static_assert(STAGES == 2 || !TURING, "registers hold the copies of one step only");

// The tiles that run together should cover a square of c, which needs the least of the operands.
constexpr int band_rows = 2048 / TILE_M;

// A slab keeps its operand's direction: its rows are lines, or else values of k.
template <int lines, int depth, bool is_along_k>
struct Slab : Swizzled<(is_along_k ? depth : lines) / 8> {
  static constexpr bool along_k = is_along_k;
  static constexpr int rows = along_k ? lines : depth;
  static constexpr int bytes = lines * depth * 2;
};

// Keeps a value in a register. Short of registers, the compiler would work it out again in every step.
INLINE unsigned kept(unsigned value) { return __shfl_sync(~0u, value, threadIdx.x % 32); }

// A square as the operand a of a product, or as two operands b of 8 lines each.
enum class Role { a, b };
using Square = unsigned[4];

template <class Layout, Role role>
class Reader {
 public:
  INLINE explicit Reader(int first_line) {
    // The instructions take the quarters of a by lines first, and those of b by k first.
    const int quarter = threadIdx.x % 32 / 8, row = threadIdx.x % 8;
    const int line = first_line + 8 * (role == Role::a ? quarter % 2 : quarter / 2);
    const int k = 8 * (role == Role::a ? quarter / 2 : quarter % 2);
    offset_ = kept(Layout::along_k ? Layout::offset(line + row, k / 8) : Layout::offset(k + row, line / 8));
  }

  // `line` counts from the warp's first, which must be a multiple of a power of two above `line`.
  INLINE void read(Square& to, unsigned slab, int line, int k) const {
    load_matrices<!Layout::along_k>(to, Layout::along_k ? Layout::moved(slab + offset_, line, k / 8)
                                                        : Layout::moved(slab + offset_, k, line / 8));
  }

 private:
  unsigned offset_;
};

// Adds the product of a square of a and one half of a square of b to a fragment of sums.
INLINE void multiply_add(float* sums, const Square& a, const Square& b, int half) {
  if constexpr (TURING) {
    mma_16x8x8(sums, a, b + 2 * half);
    mma_16x8x8(sums, a + 2, b + 2 * half + 1);
  } else {
    mma_16x8x16(sums, a, b + 2 * half);
  }
}

// A slab in the device's memory. Its rows start at multiples of 16 bytes.
struct Source {
  const char* start;
  long row_step;
  int valid_rows, valid_bytes;  // to the operand's edges
};

// A thread's share of the copies of one operand: the same chunk of several rows.
template <class Layout, bool has_edges = true>
class Copier {
 public:
  static constexpr int bytes = Layout::bytes;

  // For a series of slabs, `step` bytes apart, that lack no value of k. Lines past the edge keep stale
  // values, which reach no stored result.
  INLINE Copier(const Source& first, long step)
      : from_{first.start + row() * first.row_step + byte()},
        to_next_row_{down * first.row_step},
        to_next_slab_{step - (count - 1) * to_next_row_},
        valid_rows_{byte() < first.valid_bytes ? first.valid_rows - row() : 0} {}

  // Copies any slab, reads nothing past its edges, and puts zeros there.
  INLINE void start_padded(unsigned slab, const Source& source) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const int y = row() + i * down;
      const int valid = y < source.valid_rows ? max(0, min(source.valid_bytes - byte(), chunk_bytes)) : 0;
      const char* from = source.start + y * source.row_step + byte();
      if constexpr (TURING) {
        copy_padded(shared_pointer(place(slab, i)), from, valid);
      } else {
        start_padded_copy<chunk_bytes>(place(slab, i), from, valid);
      }
    }
  }

  // Starts one of `parts` parts of the next slab.
  INLINE void start(unsigned slab, int part, int parts, bool wanted) {
    const int valid_rows = !wanted ? 0 : has_edges ? valid_rows_ : Layout::rows;
#pragma unroll
    for (int i = 0; i < count; ++i) {
      if (i * parts / count != part) continue;
      if constexpr (TURING) {
        if (i * down < valid_rows) held_[i] = *reinterpret_cast<const uint4*>(from_);
      } else {
        start_copy_if(i * down < valid_rows, place(slab, i), from_);
      }
      from_ += i < count - 1 ? to_next_row_ : to_next_slab_;
    }
  }

  INLINE void store_held(unsigned slab) const {
#pragma unroll
    for (int i = 0; i < count; ++i) *reinterpret_cast<uint4*>(shared_pointer(place(slab, i))) = held_[i];
  }

 private:
  static constexpr int across = Layout::row_bytes / chunk_bytes, down = threads / across;
  static constexpr int count = Layout::rows / down;
  static_assert(down % 8 == 0 && count * down == Layout::rows);

  static INLINE int row() { return threadIdx.x / across; }
  static INLINE int byte() { return threadIdx.x % across * chunk_bytes; }
  INLINE unsigned place(unsigned slab, int i) const { return Layout::moved(slab + offset_, i * down, 0); }

  static INLINE void copy_padded(char* to, const char* from, int valid) {
    *reinterpret_cast<uint4*>(to) = valid == chunk_bytes ? *reinterpret_cast<const uint4*>(from) : uint4{};
#pragma unroll 1
    for (int i = 0; i < valid % chunk_bytes; ++i) to[i] = from[i];
  }

  const char* from_;
  long to_next_row_, to_next_slab_;
  int valid_rows_;
  unsigned offset_ = kept(Layout::offset(row(), byte() / chunk_bytes));
  uint4 held_[count] = {};
};

// A step's products are made in `parts` parts. A kernel reads each part's squares while it multiplies those
// of the part before, so it leaves a stage one part early, and no warp runs dry at the barrier.
template <int parts, class A, class B>
class Pipeline {
 public:
  // The first step has sources of its own, and may be short. The copiers give the `more` steps that follow
  // it.
  INLINE Pipeline(const Source& first_a, const Source& first_b, const A& a, const B& b, int more)
      : a_{a}, b_{b}, unfetched_{more} {
    a.start_padded(reading_, first_a);
    b.start_padded(reading_ + A::bytes, first_b);
    if constexpr (!TURING) commit_copies();
#pragma unroll
    for (int stage = 1; stage < STAGES - 1; ++stage, filling_ += stage_bytes) start(0, 1);
    if constexpr (!TURING) wait_for_copies<STAGES - 2>();
    __syncthreads();
  }

  // The slabs of the current step.
  INLINE unsigned a() const { return reading_; }
  INLINE unsigned b() const { return a() + A::bytes; }

  // Goes on to the next step, once this warp has read all that it needs of the current one.
  INLINE void advance() {
    if constexpr (TURING) {
      a_.store_held(filling_);
      b_.store_held(filling_ + A::bytes);
    } else {
      wait_for_copies<STAGES - 2>();
    }
    __syncthreads();
    filling_ = reading_;
    reading_ = reading_ == ring() + (STAGES - 1) * stage_bytes ? ring() : reading_ + stage_bytes;
  }

  // To be called for each part of each step. It spreads the copies, unless the next step waits for them.
  INLINE void refill(int part) {
    if (STAGES > 2) return start(part, parts);
    if (part == 0) start(0, 1);
  }

 private:
  static constexpr int stage_bytes = A::bytes + B::bytes;

  static INLINE unsigned ring() { return shared_address(dynamic_shared()); }

  INLINE void start(int part, int of) {
    a_.start(filling_, part, of, unfetched_ > 0);
    b_.start(filling_ + A::bytes, part, of, unfetched_ > 0);
    if (part < of - 1) return;
    if constexpr (!TURING) commit_copies();
    --unfetched_;
  }

  A a_;
  B b_;
  int unfetched_;
  unsigned reading_ = ring(), filling_ = ring() + stage_bytes;
};
