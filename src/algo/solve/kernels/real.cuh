#pragma once

#if REAL_BYTES == 8
using real = double;
#else
using real = float;
#endif

constexpr unsigned all_lanes = 0xffffffff;

// As QUOTIENT in real.clh.
__device__ inline real quotient(real x, real d, real reciprocal) {
  const real rough = x * reciprocal;
  return fma(fma(-rough, d, x), reciprocal, rough);
}

// For loops that wait. One that lasts seconds could never end, and fails the launch rather than hang the
// device.
class Watchdog {
 public:
  __device__ void tick() {
    if (++ticks_ == 16) began_ = clock64();
    if (ticks_ > 64 && clock64() - began_ > 1LL << 34) __trap();
  }

 private:
  unsigned ticks_ = 0;
  long long began_ = 0;
};
