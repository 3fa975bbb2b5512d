// Ten kernels as people commonly write them, tuned for no compiler. Each writes its first parameter.

// One step of heat diffusion.
__kernel void stencil(__global float* next, __global const float* now, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  float centre = now[y * width + x];
  float around = now[y * width + max(x - 1, 0)] + now[y * width + min(x + 1, width - 1)] +
                 now[max(y - 1, 0) * width + x] + now[min(y + 1, height - 1) * width + x];
  next[y * width + x] = centre + 0.2f * (around - 4 * centre);
}

__kernel void reduction(__global float* sums, __global const float4* values, __local float* partial,
                        int count) {
  float4 sum = 0;
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) sum += values[i];
  int own = get_local_id(0);
  partial[own] = sum.x + sum.y + sum.z + sum.w;
  for (int active = get_local_size(0) / 2; active > 0; active /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < active) partial[own] += partial[own + active];
  }
  if (own == 0) sums[get_group_id(0)] = partial[0];
}

__kernel void histogram(__global uint* counts, __global const uchar4* values, int count) {
  __local uint bins[256];
  bins[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) {
    uchar4 four = values[i];
    atomic_inc(&bins[four.x]);
    atomic_inc(&bins[four.y]);
    atomic_inc(&bins[four.z]);
    atomic_inc(&bins[four.w]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&counts[get_local_id(0)], bins[get_local_id(0)]);
}

// A body is a position and a mass.
__kernel void nbody(__global float4* forces, __global const float4* bodies, __local float4* tile, int count) {
  float3 own = bodies[get_global_id(0)].xyz, force = 0;
  for (int first = 0; first < count; first += get_local_size(0)) {
    tile[get_local_id(0)] = bodies[first + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < get_local_size(0); ++i) {
      float3 apart = tile[i].xyz - own;
      float nearness = rsqrt(dot(apart, apart) + 0.01f);
      force += apart * (tile[i].w * nearness * nearness * nearness);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  forces[get_global_id(0)] = (float4)(force, 0);
}

__constant sampler_t bilinear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

// Blurs along circles about the middle.
__kernel void spin_blur(__global float4* blurred, __read_only image2d_t picture) {
  int x = get_global_id(0), y = get_global_id(1);
  float2 middle = convert_float2(get_image_dim(picture)) / 2, arm = (float2)(x, y) - middle;
  float4 sum = 0;
  for (int tap = -4; tap <= 4; ++tap) {
    sum += read_imagef(picture, bilinear, middle + arm + (tap / 512.0f) * (float2)(-arm.y, arm.x));
  }
  blurred[y * get_image_width(picture) + x] = sum / 9;
}

#define TILE 16

__kernel void transpose(__global float* to, __global const float* from, int side) {
  __local float tile[TILE][TILE + 1];
  int x = get_local_id(0), y = get_local_id(1);
  tile[y][x] = from[get_global_id(1) * side + get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  to[(get_group_id(0) * TILE + y) * side + get_group_id(1) * TILE + x] = tile[x][y];
}

__kernel void matrix_product(__global float* c, __global const float* a, __global const float* b, int side) {
  __local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int first = 0; first < side; first += TILE) {
    a_tile[y][x] = a[row * side + first + x];
    b_tile[y][x] = b[(first + y) * side + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * side + column] = sum;
}

// The matrix is in compressed rows.
__kernel void sparse_product(__global float* y, __global const int* starts, __global const int* columns,
                             __global const float* values, __global const float* x) {
  size_t row = get_global_id(0);
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; ++i) sum += values[i] * x[columns[i]];
  y[row] = sum;
}

float normal_cdf(float x) { return 0.5f * erfc(-x * M_SQRT1_2_F); }

// The prices of European calls and puts. An option is a spot, a strike, years and a volatility.
__kernel void black_scholes(__global float2* prices, __global const float4* options, float rate) {
  float4 option = options[get_global_id(0)] + 0.1f;
  float spread = option.w * sqrt(option.z), discounted = option.y * exp(-rate * option.z);
  float d = (log(option.x / option.y) + (rate + option.w * option.w / 2) * option.z) / spread;
  float call = option.x * normal_cdf(d) - discounted * normal_cdf(d - spread);
  prices[get_global_id(0)] = (float2)(call, call - option.x + discounted);
}

// Rounds of additions, rotations and exclusive ors, in the manner of a stream cipher.
__kernel void hash(__global uint4* digests, int rounds) {
  uint4 a = (uint)get_global_id(0), b = (uint4)(1, 2, 3, 4), c = a * 0x9e3779b9u, d = ~b;
  for (int round = 0; round < rounds; ++round) {
    a += b;
    d = rotate(d ^ a, (uint4)(16));
    c += d;
    b = rotate(b ^ c, (uint4)(7)).yzwx;
    c = c.zwxy;
  }
  digests[get_global_id(0)] = a ^ b ^ c ^ d;
}
