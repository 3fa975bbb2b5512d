// A star is (x, y, z, mass), and the constant of gravity is 1.

// Gravity is softened within this distance, so that close encounters need no smaller steps.
#define SOFTENING 0.1f

__kernel void drift(__global float4* stars, __global const float4* velocities, float dt) {
  const size_t i = get_global_id(0);
  stars[i].xyz += dt * velocities[i].xyz;
}

// Every star pulls on every other. A group fetches a tile of stars into local memory, where all its
// work-items read them.
__kernel void kick(__global const float4* stars, __global float4* velocities, int count, float dt,
                   __local float4* tile) {
  const int i = get_global_id(0), item = get_local_id(0), tile_size = get_local_size(0);
  const float3 here = stars[min(i, count - 1)].xyz;
  float3 pull = 0;
  for (int first = 0; first < count; first += tile_size) {
    // Work-items past the last star still help to fetch: all of a group must reach its barriers.
    tile[item] = first + item < count ? stars[first + item] : (float4)(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < tile_size; ++j) {
      const float3 there = tile[j].xyz - here;
      const float inverse = rsqrt(dot(there, there) + SOFTENING * SOFTENING);
      pull += tile[j].w * inverse * inverse * inverse * there;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i < count) velocities[i].xyz += dt * pull;
}
