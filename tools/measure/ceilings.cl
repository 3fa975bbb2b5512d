// Kernels that show what a device can do at most.

// CHAINS independent chains of multiply-adds of type VECTOR, which touch no memory.
kernel void peak(global VECTOR* out, REAL factor, int steps) {
  VECTOR chains[CHAINS];
#pragma unroll
  for (int i = 0; i < CHAINS; ++i) chains[i] = out[get_global_id(0)] * factor + (REAL)i;
#pragma unroll 32
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < CHAINS; ++i) chains[i] = chains[i] * factor + factor;
  }
#pragma unroll
  for (int i = 1; i < CHAINS; ++i) chains[0] += chains[i];
  out[get_global_id(0)] = chains[0];
}

kernel void copy(global const uint4* from, global uint4* to) {
  to[get_global_id(0)] = from[get_global_id(0)];
}

kernel void increment(global uint* count) { ++*count; }
