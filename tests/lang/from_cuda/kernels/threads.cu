// These run in one block of 80 threads, whose last warp is half empty.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "check.cuh"

namespace cg = cooperative_groups;

constexpr unsigned everyone = 0xffffffff;

__global__ void barriers_together(int* report) {
  const int t = threadIdx.x;
  CHECK(__syncthreads_count(t % 3 == 0) == 27 && __syncthreads_count(0) == 0);
  CHECK(__syncthreads_or(t == 79) && !__syncthreads_and(t != 79) && __syncthreads_and(t + 1));
  int turns = 0;
  while (__syncthreads_or(turns < t / 8)) ++turns;
  CHECK(turns == 9);
}

__global__ void barriers_after_a_return(int* report) {
  __shared__ int tile[80];
  const int t = threadIdx.x, count = hide(45);
  if (t >= count) return;
  tile[t] = t * t;
  __syncthreads();
  CHECK(tile[count - 1 - t] == (44 - t) * (44 - t));
  CHECK(__syncthreads_count(t % 2) == 22 && __syncthreads_or(t == 44) && !__syncthreads_or(t == 45));
  // Threads leave one by one.
  for (int last = count - 1; last > 40; --last) {
    if (t == last) return;
    const int next = tile[t + 1];
    __syncthreads();
    tile[t] = next;
    __syncthreads();
  }
  CHECK(tile[t] == (t + 4) * (t + 4));
}

__global__ void whole_warps(int* report) {
  const int t = threadIdx.x, lane = t % 32, first = t - lane;
  if (t >= 64) return;
  CHECK(__shfl_sync(everyone, t, 35) == first + 3 && __shfl_sync(everyone, t, 9, 8) == t / 8 * 8 + 1);
  CHECK(__shfl_up_sync(everyone, t, 3, 16) == (t % 16 < 3 ? t : t - 3));
  CHECK(__shfl_down_sync(everyone, t + 0.1, 5) == (lane > 26 ? t : t + 5) + 0.1);
  CHECK(__shfl_xor_sync(everyone, (long long)t << 33, 8, 8) == (long long)(t & ~8) << 33);
  CHECK(__ballot_sync(everyone, t % 3 == 0) == (t < 32 ? 0x49249249 : 0x92492492));
  CHECK(!__any_sync(everyone, t == 40) == (t < 32) && !__all_sync(everyone, t != 40) == (t >= 32));
  CHECK(__match_any_sync(everyone, t / 4) == 15u << lane / 4 * 4);

  // One warp takes more turns than the other, and then both meet.
  __shared__ int ends[2];
  int value = lane;
  for (int turn = 0; turn < (t < 32 ? 2 : 5); ++turn) value = __shfl_sync(everyone, value, lane + 1);
  if (lane == 0) ends[t / 32] = value;
  __syncthreads();
  CHECK(ends[0] == 2 && ends[1] == 5);
}

__global__ void parts_of_warps(int* report) {
  __shared__ int tile[80];
  const int t = threadIdx.x, lane = t % 32, first = t - lane;
  const unsigned present = t < 64 ? everyone : 0xffff;
  const unsigned odd = __ballot_sync(present, t % 2);
  CHECK(odd == (0xaaaaaaaa & present));
  int value = t;
  if (t % 2) {
    for (int turn = 0; turn < 3; ++turn) value = __shfl_xor_sync(odd, value, 2);
    CHECK(value == (t ^ 2) && __ballot_sync(odd, lane < 4) == 10);
  } else {
    value = __shfl_sync(present & ~odd, value, 4);
    CHECK(value == first + 4);
  }
  tile[t] = value;
  __syncwarp(present);
  CHECK(tile[t ^ 1] == (t % 2 ? first + 4 : t ^ 3));
  int are_equal;
  CHECK(__match_all_sync(present, first, &are_equal) == present && are_equal);
  CHECK(__reduce_max_sync(present, -t) == -first && __reduce_add_sync(present, 1u) == __popc(present));

  // Which lanes are active together is open, but they agree on it.
  if (t % 3 == 0) {
    const unsigned active = __activemask();
    CHECK(active >> lane & 1 && __shfl_sync(active, active, __ffs(active) - 1) == active);
    CHECK(__all_sync(active, t % 3 == 0));
  }
}

__global__ void groups(int* report) {
  const cg::thread_block block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<16>(block);
  const int t = threadIdx.x, rank = tile.thread_rank();
  CHECK(block.size() == 80 && rank == t % 16 && tile.meta_group_rank() == t / 16);
  CHECK(tile.shfl_down(t, 1) == t + (rank < 15) && tile.ballot(rank < 3) == 7);
  CHECK(cg::reduce(tile, rank, cg::plus<int>()) == 120);
  CHECK(cg::reduce(tile, t, cg::greater<int>()) == (t | 15));
  const cg::thread_group whole = block, four = cg::tiled_partition(block, 4);
  four.sync();
  whole.sync();
  CHECK(whole.thread_rank() == t && four.size() == 4 && four.thread_rank() == t % 4);
  if (t % 5 == 0) {
    const cg::coalesced_group active = cg::coalesced_threads();
    CHECK(active.shfl(t, active.thread_rank()) == t && active.shfl(t, active.size() - 1) >= t);
  }
}

// The end of a reduction, as it was written when a warp always ran in step.
__global__ void warp_in_step(int* report) {
  __shared__ int sums[80];
  const int t = threadIdx.x;
  sums[t] = t;
  __syncthreads();
  if (t >= 32) return;
  volatile int* shared = sums;
#pragma unroll
  for (int distance = 32; distance > 0; distance /= 2) shared[t] = shared[t] + shared[t + distance];
  if (t == 0) CHECK(shared[0] == 2016);
}

struct Tallies {
  int sum, least, swapped;
  unsigned bits, wrapped, lowered;
  float real_sum;
  double double_sum;
  unsigned long long long_sum, long_most;
  long long long_least;
  unsigned short halves[2];
};
__device__ Tallies global_tallies;

__global__ void atomics(int* report) {
  __shared__ Tallies shared_tallies;
  __shared__ int tickets[80];
  const int t = threadIdx.x;
  for (int space = 0; space < hide(2); ++space) {
    Tallies& to = space ? shared_tallies : global_tallies;
    if (t == 0) to = {};
    __syncthreads();
    tickets[atomicAdd(&to.sum, 1)] = t;
    atomicMin(&to.least, 5 - t), atomicXor(&to.bits, 1u << t % 32);
    atomicInc(&to.wrapped, 6), atomicDec(&to.lowered, 6);
    atomicAdd(&to.real_sum, t + 0.5f), atomicAdd(&to.double_sum, t + 0x1p40);
    atomicAdd(&to.long_sum, 1ULL << 31), atomicMax(&to.long_most, (unsigned long long)t << 57);
    atomicMin(&to.long_least, -((long long)t << 33));
    atomicCAS(&to.halves[t % 2], (unsigned short)0, (unsigned short)(t % 2 + 7));
    const int winners = __syncthreads_count(atomicCAS(&to.swapped, 0, t + 1) == 0);
    int holders = 0;
    for (const int holder : tickets) holders += holder == t;
    CHECK(winners == 1 && holders == 1 && to.sum == 80 && to.least == -74 && to.bits == 0xffff);
    CHECK(to.wrapped == 3 && to.lowered == 4 && to.real_sum == 3200 && to.double_sum == 3160 + 80 * 0x1p40);
    CHECK(to.long_sum == 80ULL << 31 && to.long_most == 79ULL << 57 && to.long_least == -(79LL << 33));
    CHECK(to.halves[0] == 7 && to.halves[1] == 8);
    __syncthreads();
  }
}
