// Blocks, tiles and the active lanes of a warp, and a grid's ranks.
#pragma once

#include <kernwerk_warps.h>

namespace cooperative_groups {

// The block, or some lanes of a warp.
struct thread_group {
  KW_FUNCTION void sync() const { lanes ? __syncwarp(lanes) : __syncthreads(); }
  KW_FUNCTION unsigned thread_rank() const {
    return lanes ? __popc(lanes & ((1u << kw_detail::lane()) - 1))
                 : (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  KW_FUNCTION unsigned size() const { return lanes ? __popc(lanes) : blockDim.x * blockDim.y * blockDim.z; }
  KW_FUNCTION unsigned num_threads() const { return size(); }

  unsigned lanes = 0;  // None stands for the block.
};

struct coalesced_group : thread_group {
  KW_FUNCTION int any(int predicate) const { return __any_sync(lanes, predicate); }
  KW_FUNCTION int all(int predicate) const { return __all_sync(lanes, predicate); }
  template <class T>
  KW_FUNCTION T shfl(T value, unsigned rank) const {
    unsigned later = lanes;
    for (; rank > 0; --rank) later &= later - 1;
    return __shfl_sync(lanes, value, __ffs(later) - 1);
  }
};

struct thread_block : thread_group {
  static KW_FUNCTION void sync() { __syncthreads(); }
  static KW_FUNCTION unsigned thread_rank() { return thread_group{}.thread_rank(); }
  static KW_FUNCTION unsigned size() { return thread_group{}.size(); }
  static KW_FUNCTION unsigned num_threads() { return size(); }
  static KW_FUNCTION dim3 group_index() { return blockIdx; }
  static KW_FUNCTION dim3 thread_index() { return threadIdx; }
  static KW_FUNCTION dim3 group_dim() { return blockDim; }
  static KW_FUNCTION dim3 dim_threads() { return blockDim; }
};

struct grid_group {
  static KW_FUNCTION void sync() { KW_REFUSE("grid-wide synchronisation"); }
  static KW_FUNCTION unsigned long long block_rank() {
    return (size_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static KW_FUNCTION unsigned long long num_blocks() { return size_t(gridDim.x) * gridDim.y * gridDim.z; }
  static KW_FUNCTION unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static KW_FUNCTION unsigned long long size() { return num_blocks() * thread_block::size(); }
  static KW_FUNCTION unsigned long long num_threads() { return size(); }
};

template <unsigned Size, class Parent = void>
struct thread_block_tile : thread_group {
  static_assert(Size <= 32 && (Size & (Size - 1)) == 0, "on an OpenCL device, a tile is at most a warp");

  template <class Other>
  KW_FUNCTION thread_block_tile(const thread_block_tile<Size, Other>& tile)
      : thread_group{mask()}, rank_{tile.meta_group_rank()}, count_{tile.meta_group_size()} {}
  KW_FUNCTION thread_block_tile(unsigned rank, unsigned count)
      : thread_group{mask()}, rank_{rank}, count_{count} {}

  static KW_CONSTEXPR unsigned size() { return Size; }
  static KW_CONSTEXPR unsigned num_threads() { return Size; }
  static KW_FUNCTION unsigned thread_rank() { return kw_detail::lane() % Size; }
  KW_FUNCTION unsigned meta_group_rank() const { return rank_; }
  KW_FUNCTION unsigned meta_group_size() const { return count_; }

  static KW_FUNCTION void sync() { __syncwarp(mask()); }
  static KW_FUNCTION unsigned ballot(int predicate) { return __ballot_sync(mask(), predicate) >> first(); }
  static KW_FUNCTION int any(int predicate) { return __any_sync(mask(), predicate); }
  static KW_FUNCTION int all(int predicate) { return __all_sync(mask(), predicate); }
  template <class T>
  static KW_FUNCTION unsigned match_any(T value) {
    return __match_any_sync(mask(), value) >> first();
  }

#define KW_TILE_SHUFFLE(name)                              \
  template <class T>                                       \
  static KW_FUNCTION T name(T value, unsigned argument) {  \
    return __##name##_sync(mask(), value, argument, Size); \
  }
  KW_TILE_SHUFFLE(shfl)
  KW_TILE_SHUFFLE(shfl_up)
  KW_TILE_SHUFFLE(shfl_down)
  KW_TILE_SHUFFLE(shfl_xor)

 private:
  static KW_FUNCTION unsigned first() { return Size == 32 ? 0 : kw_detail::lane() & -Size; }
  static KW_FUNCTION unsigned mask() { return ~0u >> (32 - Size) << first(); }

  unsigned rank_, count_;
};

KW_FUNCTION thread_block this_thread_block() { return {}; }
KW_FUNCTION coalesced_group coalesced_threads() { return {{__activemask()}}; }
KW_FUNCTION grid_group this_grid() { return {}; }
KW_REFUSED(thread_block, this_cluster, "a cluster of blocks")

template <unsigned Size, class Parent>
KW_FUNCTION thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return {parent.thread_rank() / Size, (parent.size() + Size - 1) / Size};
}

KW_FUNCTION thread_group tiled_partition(const thread_block& block, unsigned size) {
  if (size - 1 > 31 || (size & (size - 1)) != 0) __kw_fault("a tile is not 1, 2, 4, 8, 16 or 32 threads");
  const unsigned present = min(size, block.size() - (block.thread_rank() & -size));
  return {~0u >> (32 - present) << (kw_detail::lane() & -size)};
}

template <class Group>
KW_FUNCTION void sync(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
