#pragma once

// CUB's calls, which return a CUDA status. Without `workspace` they only set `bytes`.

#include <cstddef>
#include <cstdint>

namespace kernwerk::arrays {

int cub_sum(void* workspace, std::size_t& bytes, const float* input, float* output, int count);
int cub_scan(void* workspace, std::size_t& bytes, const std::uint32_t* input, std::uint32_t* output,
             int count);

/// In place, with `spare` for as many keys and values. `values` may be null.
int cub_sort(void* workspace, std::size_t& bytes, std::uint32_t* keys, std::uint32_t* values,
             std::uint32_t* spare, int count);

}  // namespace kernwerk::arrays
