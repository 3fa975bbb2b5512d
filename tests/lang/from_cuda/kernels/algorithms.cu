// Everyday kernels, whose results the host works out again.

#include <stdint.h>

struct Sides {
  int rows, columns, depth;
};

template <int Tile>
__global__ void product(const float* __restrict__ a, const float* __restrict__ b, float* c, Sides sides) {
  __shared__ float left[Tile][Tile], right[Tile][Tile];
  const auto [rows, columns, depth] = sides;
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * Tile + y, column = blockIdx.x * Tile + x;
  float sum = 0;
  for (int start = 0; start < depth; start += Tile) {
    left[y][x] = row < rows && start + x < depth ? a[row * depth + start + x] : 0;
    right[y][x] = column < columns && start + y < depth ? b[(start + y) * columns + column] : 0;
    __syncthreads();
    for (int k = 0; k < Tile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (row < rows && column < columns) c[row * columns + column] = sum;
}
template __global__ void product<8>(const float*, const float*, float*, Sides);

__device__ int64_t warp_sum(int64_t value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
  return value;
}

__global__ void sum(const int* values, unsigned long long* total, int count) {
  __shared__ int64_t of_warps[32];
  int64_t own = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    own += values[i];
  own = warp_sum(own);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = own;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  own = warp_sum(threadIdx.x < blockDim.x / 32 ? of_warps[threadIdx.x] : 0);
  if (threadIdx.x == 0) atomicAdd(total, own);
}

// All threads of a block reach every shuffle.
__global__ void scan_warps(int* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int own = i < count ? values[i] : 0;
  for (int distance = 1; distance < 32; distance *= 2) {
    const int before = __shfl_up_sync(~0u, own, distance);
    if (i % 32 >= distance) own += before;
  }
  const int positives = __popc(__ballot_sync(~0u, own > 0 && i < count));
  if (i < count) values[i] = own + positives;
}

// One lane takes room for all of its warp that keep their value.
__global__ void keep_odd(const int* values, int* kept, int* size, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = i % 32;
  if (i >= count || values[i] % 2 == 0) return;
  const unsigned active = __activemask();
  const int leader = __ffs(active) - 1;
  int start = 0;
  if (lane == leader) start = atomicAdd(size, __popc(active));
  kept[__shfl_sync(active, start, leader) + __popc(active & ((1u << lane) - 1))] = values[i];
}

// Odd-even transposition in each block, until a turn moves nothing.
__global__ void sort_blocks(int* values, int count) {
  extern __shared__ int keys[];
  __shared__ bool has_moved;
  const int t = threadIdx.x, first = blockIdx.x * blockDim.x, size = min(int(blockDim.x), count - first);
  if (size <= 0) return;
  if (t < size) keys[t] = values[first + t];
  do {
    __syncthreads();
    if (t == 0) has_moved = false;
    for (int parity = 0; parity < 2; ++parity) {
      __syncthreads();
      if (t % 2 != parity || t + 1 >= size || keys[t] <= keys[t + 1]) continue;
      const int larger = keys[t];
      keys[t] = keys[t + 1], keys[t + 1] = larger;
      has_moved = true;
    }
    __syncthreads();
  } while (has_moved);
  if (t < size) values[first + t] = keys[t];
}

__device__ unsigned finished_blocks;

// The block that ends last adds up what all have left.
__global__ void gather(volatile int* parts, int* total, int factor) {
  if (threadIdx.x > 0) return;
  parts[blockIdx.x] = factor * (blockIdx.x + 1);
  __threadfence();
  if (atomicInc(&finished_blocks, gridDim.x - 1) != gridDim.x - 1) return;
  int sum = 0;
  for (int i = 0; i < gridDim.x; ++i) sum += parts[i];
  *total = sum;
}
