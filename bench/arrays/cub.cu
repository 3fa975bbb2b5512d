#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "cub.hpp"

namespace kernwerk::arrays {

int cub_sum(void* workspace, std::size_t& bytes, const float* input, float* output, int count) {
  return cub::DeviceReduce::Sum(workspace, bytes, input, output, count);
}

int cub_scan(void* workspace, std::size_t& bytes, const std::uint32_t* input, std::uint32_t* output,
             int count) {
  return cub::DeviceScan::ExclusiveSum(workspace, bytes, input, output, count);
}

// After four passes the result is back in the first buffer.
int cub_sort(void* workspace, std::size_t& bytes, std::uint32_t* keys, std::uint32_t* values,
             std::uint32_t* spare, int count) {
  cub::DoubleBuffer<std::uint32_t> both_keys{keys, spare}, both_values{values, spare + count};
  return values ? cub::DeviceRadixSort::SortPairs(workspace, bytes, both_keys, both_values, count)
                : cub::DeviceRadixSort::SortKeys(workspace, bytes, both_keys, count);
}

}  // namespace kernwerk::arrays
