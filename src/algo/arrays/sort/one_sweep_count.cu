// Finds where each digit starts in the output of every pass, in one reading of the keys.

// clang-format off
#include "algo/arrays/sort/digits.clh"
typedef ulong State;
FUNCTION State combine(State a, State b) { return a + b; }
#include "algo/common/group.clh"
// clang-format on

constexpr uint passes = sizeof(Key);
static_assert(GROUP == DIGITS);

// `starts` has DIGITS zeros for each pass, and one more that counts the finished blocks.
extern "C" __global__ void __launch_bounds__(GROUP)
    count_digits(ulong* starts, const Key* keys, ulong count, Key flip) {
  __shared__ uint found[passes][DIGITS];
  __shared__ State scratch[SCRATCH];
  const uint thread = threadIdx.x;
  for (uint pass = 0; pass < passes; ++pass) found[pass][thread] = 0;
  __syncthreads();

  const auto take = [&](Key key) {
    UNROLL for (uint pass = 0; pass < passes; ++pass)
        atomicAdd(&found[pass][digit_of(key, flip, 8 * pass)], 1);
  };
  for (ulong tile = ulong{blockIdx.x} * GROUP * ITEMS; tile < count;
       tile += ulong{gridDim.x} * GROUP * ITEMS) {
    if (tile + GROUP * ITEMS <= count) {
      Key own[ITEMS];
      UNROLL for (uint k = 0; k < ITEMS; ++k) own[k] = (keys + tile + thread)[k * GROUP];
      UNROLL for (uint k = 0; k < ITEMS; ++k) take(own[k]);
    } else {
      for (ulong i = tile + thread; i < count; i += GROUP) take(keys[i]);
    }
  }
  __syncthreads();

  auto* const totals = reinterpret_cast<unsigned long long*>(starts);
  for (uint pass = 0; pass < passes; ++pass) atomicAdd(&totals[pass * DIGITS + thread], found[pass][thread]);
  __threadfence();
  __syncthreads();
  if (!__syncthreads_or(thread == 0 && atomicAdd(&totals[passes * DIGITS], 1) == gridDim.x - 1)) return;

  __threadfence();
  State own[passes], all;
  UNROLL for (uint pass = 0; pass < passes; ++pass) own[pass] = __ldcg(&totals[pass * DIGITS + thread]);
  UNROLL for (uint pass = 0; pass < passes; ++pass) starts[pass * DIGITS + thread] =
      group_scan(own[pass], 0, &all, scratch);
}
