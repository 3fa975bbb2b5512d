// kernels.cu has the same in CUDA C++.

enum { tile = 16, block = 256 };

kernel void saxpy(global float* out, global const float* x, global const float* y, int n) {
  const int i = get_global_id(0);
  if (i < n) out[i] = 2.5f * x[i] + y[i];
}

kernel void stencil(global float* out, global const float* in, global const float* source, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  const int i = y * n + x;
  out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]) + source[i];
}

kernel void nbody(global float4* out, global const float4* bodies, global const float4* velocities, int n) {
  const int i = get_global_id(0);
  const float4 own = bodies[i];
  float4 velocity = velocities[i];
  for (int j = 0; j < n; ++j) {
    const float4 other = bodies[j];
    const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
    const float inverse = rsqrt(x * x + y * y + z * z + 0.01f);
    const float pull = other.w * inverse * inverse * inverse;
    velocity.x += x * pull;
    velocity.y += y * pull;
    velocity.z += z * pull;
  }
  out[i] = velocity;
}

kernel void product(global float* out, global const float* a, global const float* b, int n) {
  local float left[tile][tile], right[tile][tile];
  const int x = get_local_id(0), y = get_local_id(1);
  const int row = get_global_id(1), column = get_global_id(0);
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < tile; ++k) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * n + column] = sum;
}

kernel void reduction(global float* out, global const float* x, global const float* y, int n) {
  local float sums[block];
  const int t = get_local_id(0), i = get_global_id(0);
  sums[t] = i < n ? x[i] * y[i] : 0;
  for (int distance = block / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < distance) sums[t] += sums[t + distance];
  }
  if (t == 0) out[get_group_id(0)] = sums[0];
}
