#pragma once

#include "runtime/state.hpp"

namespace kernwerk::detail {

/// The bytes of `count` elements. It throws if they cannot be counted.
std::size_t bytes_of(std::size_t count, const ElementType& element);

/// Tries `allocate` again once finished work and pools have given back what they hold.
void allocate_or_throw(OpenDevice& open_device, std::size_t bytes, bool on_host,
                       const std::function<bool()>& allocate);

std::shared_ptr<backend::Memory> allocate_block(OpenDevice& open_device, MemoryKind kind, std::size_t bytes,
                                                std::byte* host = nullptr);

}  // namespace kernwerk::detail
