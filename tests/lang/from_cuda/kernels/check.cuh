// For kernels that check themselves. Each CHECK fits on one line; the host demands that it is reached, and
// never fails. fails.

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>

#define CHECK(...) report[2 * __LINE__ + ((__VA_ARGS__) ? 1 : 0)] = 1

// The same value, unknown to the compiler.
template <class T>
__device__ T hide(T value) {
  volatile T hidden = value;
  return hidden;
}
