#include "backend/cuda/context.hpp"
#include "support/fail.hpp"

namespace kernwerk::backend::cuda {

TensorMap CudaMemory::map_squares(std::size_t offset, const std::array<std::uint64_t, 3>& extent,
                                  const std::array<std::uint64_t, 2>& step_bytes) const {
  if (!driver().cuTensorMapEncodeTiled) fail(ErrorKind::unsupported, "tensor maps need a driver for CUDA 12");
  constexpr int uint16 = 1, no_interleave = 0, swizzle_128 = 3, promote_to_128_bytes = 2, fill_with_zeros = 0;
  constexpr std::array<std::uint32_t, 3> box{64, 64, 1}, every_element{1, 1, 1};
  const Current current{*context};
  TensorMap map{};
  check(driver().cuTensorMapEncodeTiled(&map, uint16, 3, address_of(this, offset), extent.data(),
                                        step_bytes.data(), box.data(), every_element.data(), no_interleave,
                                        swizzle_128, promote_to_128_bytes, fill_with_zeros),
        "describe a matrix to the copy engine");
  return map;
}

}  // namespace kernwerk::backend::cuda
