// kernels.cl has the same in OpenCL C.

constexpr int tile = 16, block = 256;

__global__ void saxpy(float* out, const float* x, const float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2.5f * x[i] + y[i];
}

__global__ void stencil(float* out, const float* in, const float* source, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  const int i = y * n + x;
  out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]) + source[i];
}

__global__ void nbody(float4* out, const float4* bodies, const float4* velocities, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 own = bodies[i];
  float4 velocity = velocities[i];
  for (int j = 0; j < n; ++j) {
    const float4 other = bodies[j];
    const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
    const float inverse = rsqrtf(x * x + y * y + z * z + 0.01f);
    const float pull = other.w * inverse * inverse * inverse;
    velocity.x += x * pull;
    velocity.y += y * pull;
    velocity.z += z * pull;
  }
  out[i] = velocity;
}

__global__ void product(float* out, const float* a, const float* b, int n) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  out[row * n + column] = sum;
}

__device__ void add_up(float* sums, int t, int count) {
  for (int distance = block / 2; distance > 0; distance /= 2) {
    __syncthreads();
    if (t < distance && t + distance < count) sums[t] += sums[t + distance];
  }
}

__global__ void reduction(float* out, const float* x, const float* y, int n) {
  __shared__ float sums[block];
  const int t = threadIdx.x, i = blockIdx.x * block + t;
  sums[t] = i < n ? x[i] * y[i] : 0;
  add_up(sums, t, block);
  if (t == 0) out[blockIdx.x] = sums[0];
}

// OpenCL C 1.2 can write neither of these, so they are measured against its `reduction`.

__global__ void early_return(float* out, const float* x, const float* y, int n) {
  __shared__ float sums[block];
  const int t = threadIdx.x, i = blockIdx.x * block + t;
  if (i >= n) return;
  sums[t] = x[i] * y[i];
  add_up(sums, t, n - blockIdx.x * block);
  if (t == 0) out[blockIdx.x] = sums[0];
}

__global__ void shuffles(float* out, const float* x, const float* y, int n) {
  __shared__ float sums[block / 32];
  const int t = threadIdx.x, i = blockIdx.x * block + t;
  float sum = i < n ? x[i] * y[i] : 0;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (t % 32 == 0) sums[t / 32] = sum;
  __syncthreads();
  if (t > 0) return;
  for (int warp = 1; warp < block / 32; ++warp) sum += sums[warp];
  out[blockIdx.x] = sum;
}
