// The same in CUDA C++. It runs natively on NVIDIA's cards, and through Clang on any OpenCL device.
__global__ void add(const float* a, const float* b, float* c) {
  size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  c[i] = a[i] + b[i];
}
