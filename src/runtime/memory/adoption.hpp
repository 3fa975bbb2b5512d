#pragma once

#include "runtime/state.hpp"

namespace kernwerk::detail {

/// A region over memory that `owner` keeps alive.
Region adopted_region(const Context& context, std::shared_ptr<backend::Memory> block, std::size_t bytes,
                      const ElementType& element, std::shared_ptr<void> owner);

/// The bytes from an array's element with the lowest address to the end of that with the highest.
struct Footprint {
  std::byte* start = nullptr;
  std::size_t bytes = 0;
  std::size_t first = 0;  ///< How many elements lie before the one at index (0, 0, ...).
};

Footprint footprint_of(void* first, DType dtype, const Shape& shape, const Strides& strides);

}  // namespace kernwerk::detail
