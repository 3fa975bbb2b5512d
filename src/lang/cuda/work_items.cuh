// The range of a launch, and barriers.

// As CudaLaunch in launch_abi.hpp.
struct Launch {
  ulong first_id[3], global_size[3], global_offset[3], first_group[3], group_count[3];
  uint dimensions, threads[3];
};

template <class T>
KW_FN T along(uint dimension, T x, T y, T z, T beyond) {
  return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : beyond;
}
KW_FN ulong along(uint dimension, const ulong (&v)[3], ulong beyond) {
  return along(dimension, v[0], v[1], v[2], beyond);
}

KW_FN ulong get_local_id(uint d) { return along(d, threadIdx.x, threadIdx.y, threadIdx.z, 0u); }
KW_FN ulong get_local_size(uint d) { return along(d, blockDim.x, blockDim.y, blockDim.z, 1u); }
KW_FN uint block_index(uint d) { return along(d, blockIdx.x, blockIdx.y, blockIdx.z, 0u); }
KW_FN uint index_in_grid(uint d) { return block_index(d) * uint(get_local_size(d)) + uint(get_local_id(d)); }

KW_FN uint get_work_dim(const Launch& launch) { return launch.dimensions; }
KW_FN ulong get_global_id(const Launch& launch, uint d) {
  return along(d, launch.first_id, 0) + index_in_grid(d);
}
KW_FN ulong get_global_size(const Launch& launch, uint d) { return along(d, launch.global_size, 1); }
KW_FN ulong get_global_offset(const Launch& launch, uint d) { return along(d, launch.global_offset, 0); }
KW_FN ulong get_group_id(const Launch& launch, uint d) {
  return along(d, launch.first_group, 0) + block_index(d);
}
KW_FN ulong get_num_groups(const Launch& launch, uint d) { return along(d, launch.group_count, 1); }

KW_FN bool is_padding(const Launch& launch) {
  return (index_in_grid(0) >= launch.threads[0]) | (index_in_grid(1) >= launch.threads[1]) |
         (index_in_grid(2) >= launch.threads[2]);
}

// The range as one of the work-items of a thread in a wide entry sees it.
template <uint Threads, uint Items, uint IdLimit>
KW_FN Launch for_item(Launch launch, uint item) {
  const uint first = (uint(launch.first_id[0]) + blockIdx.x * Threads * Items + threadIdx.x) % IdLimit;
  launch.first_id[0] = ulong(first + item * Threads) - index_in_grid(0);
  return launch;
}

// The range of an ordinary CUDA launch.
KW_FN Launch whole_grid() {
  Launch launch{};
  KW_FOR_LANES(3) {
    launch.group_count[i] = along(i, gridDim.x, gridDim.y, gridDim.z, 1u);
    launch.global_size[i] = launch.group_count[i] * get_local_size(i);
    launch.first_id[i] = block_index(i) * get_local_size(i) + get_local_id(i) - index_in_grid(i);
    if (i == 0 || launch.global_size[i] > 1) launch.dimensions = i + 1;
  }
  return launch;
}

KW_FN void assume_group(uint x, uint y, uint z) {
  __builtin_assume(blockDim.x == x && blockDim.y == y && blockDim.z == z);
  __builtin_assume(threadIdx.x < x && threadIdx.y < y && threadIdx.z < z);
}

KW_FN uint index_in_group() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
KW_FN uint group_size() { return blockDim.x * blockDim.y * blockDim.z; }

KW_FN void barrier(uint) { __syncthreads(); }

KW_FN void mem_fence(uint flags) {
  constexpr uint global_fence = 2;
  flags& global_fence ? __threadfence() : __threadfence_block();
}
KW_FN void read_mem_fence(uint flags) { mem_fence(flags); }
KW_FN void write_mem_fence(uint flags) { mem_fence(flags); }
