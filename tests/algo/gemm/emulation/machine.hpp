#pragma once

// As much of a GPU as the tensor-core kernels need, on one thread of the CPU. It is as unkind as a GPU may
// be: each warp runs as far ahead of the next as barriers allow, and a copy spoils its target until it is
// waited for. Shared memory starts as NaN.

#include <cstddef>

namespace kernwerk::emulation {

/// A kernel with the macros that it was compiled with.
struct Build {
  const char* name;
  void (*kernel)();
  int threads = 256;
  int tile_m = 0, tile_n = 0, stages = 0, tile_k = 0;
  bool a_along_k = true, b_along_k = true;
};
bool list(const Build& build);
const Build& build_named(const char* name);

/// Calls `thread(context)` as each thread of each block.
void run(const Build& build, int blocks, std::size_t shared_bytes, void (*thread)(const void*),
         const void* context);

/// Fails the running test.
void require(bool condition, const char* what);

// For a running thread.

struct Index {
  unsigned x;
};
inline Index threadIdx, blockIdx;

/// A barrier for the block. It says whether any thread's `vote` is true.
bool meet_block(bool vote);

/// What a lane hands to an instruction of its whole warp.
union Operands {
  unsigned words[6];
  double doubles[2];
};
/// Waits for the warp's 32 lanes, and gives what each handed over.
const Operands* meet_warp(const Operands& own);

char* dynamic_shared();
unsigned shared_address(const void* pointer);
/// It checks that `bytes` bytes lie there, aligned.
char* shared_pointer(unsigned address, unsigned bytes = 16);

void start_copy(unsigned to, const void* from, int bytes, int size);
void commit_copies();
void finish_copies(std::size_t pending_groups);

// tensor_cores.cpp

/// A tensor core adds `terms` products and a sum at once. It cuts each to `bits` bits after the point of the
/// largest, and cuts the result to a float. The figures are those of Fasi, Higham, Mikaitis and Pranesh
/// ("Numerical behavior of NVIDIA tensor cores", 2021).
struct Adder {
  int terms, bits;
};
inline constexpr Adder turing_adder{4, 24}, ampere_adder{8, 24};
/// Without terms it rounds as usual, which is quicker. Only then may operands be infinite or NaN.
inline Adder adder{};

float from_half(unsigned bits);
unsigned to_half(float value);
void load_matrices(unsigned* to, unsigned row, bool transposed);
void mma_16x8(int depth, float* sums, const unsigned* a, const unsigned* b);
void mma_8x8x4(double* sums, double a, double b);

}  // namespace kernwerk::emulation
