#include <math.h>

// Each function takes two rows of `in` and gives one of `out`.
template <class T>
__global__ void evaluate(const T* in, T* out) {
  const int width = blockDim.x;
  in += threadIdx.x, out += threadIdx.x;
#define FUNCTION(call, ...)           \
  {                                   \
    const T x = in[0], y = in[width]; \
    *out = call;                      \
    in += 2 * width, out += width;    \
  }
#include "functions.cuh"
}

template __global__ void evaluate(const float*, float*);
template __global__ void evaluate(const double*, double*);
