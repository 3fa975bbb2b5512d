// The functions of serial.c, as one would first write them for a GPU.

__kernel void add(__global const float* a, __global const float* b, __global float* c) {
  const size_t i = get_global_id(0);
  c[i] = a[i] + b[i];
}

__kernel void relax(int w, __global const float* restrict from, __global float* restrict to) {
  const int i = (get_global_id(1) + 1) * w + get_global_id(0) + 1;
  to[i] = 0.25f * (from[i - w] + from[i + w] + from[i - 1] + from[i + 1]);
}

__kernel void row_sums(int w, __global const float* restrict m, __global float* restrict sums) {
  const size_t y = get_global_id(0);
  float sum = 0;
  for (int x = 0; x < w; x++) sum += m[y * w + x];
  sums[y] = sum;
}

__kernel void row_sums_by_groups(int w, __global const float* restrict m, __global float* restrict sums) {
  __local float parts[256];
  const size_t y = get_group_id(0);
  const int lane = get_local_id(0);
  float sum = 0;
  for (int x = lane; x < w; x += 256) sum += m[y * w + x];
  parts[lane] = sum;
  for (int reach = 128; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) parts[lane] += parts[lane + reach];
  }
  if (lane == 0) sums[y] = parts[0];
}

__kernel void forces(int n, __global const float* restrict p, __global float* restrict f) {
  const int i = get_global_id(0);
  const float3 here = (float3)(p[i], p[n + i], p[2 * n + i]);
  float3 force = 0;
  for (int j = 0; j < n; j++) {
    const float3 d = (float3)(p[j], p[n + j], p[2 * n + j]) - here;
    const float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
    force += d * (p[3 * n + j] * inverse * inverse * inverse);
  }
  f[i] = force.x;
  f[n + i] = force.y;
  f[2 * n + i] = force.z;
}
