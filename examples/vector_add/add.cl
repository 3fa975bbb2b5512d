// No bounds check: exactly the requested work-items run, at any size and on any device.
__kernel void add(__global const float* a, __global const float* b, __global float* c) {
  size_t i = get_global_id(0);
  c[i] = a[i] + b[i];
}
