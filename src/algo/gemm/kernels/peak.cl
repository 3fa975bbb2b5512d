// CHAINS independent chains of multiply-adds of type VECTOR, which touch no memory: the rate that no product
// passes.
kernel void peak(global VECTOR* out, float factor, int steps) {
  VECTOR chains[CHAINS];
#pragma unroll
  for (int i = 0; i < CHAINS; ++i) chains[i] = out[get_global_id(0)] * 0.001f + (float)i;
#pragma unroll 32
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < CHAINS; ++i) chains[i] = chains[i] * factor + factor;
  }
#pragma unroll
  for (int i = 1; i < CHAINS; ++i) chains[0] += chains[i];
  out[get_global_id(0)] = chains[0];
}
