#pragma once

// What the back ends' halves of <kernwerk/native.hpp> share. Each function that takes a back end throws if
// the object belongs to another.

#include "runtime/state.hpp"

namespace kernwerk::detail {

void require_backend(const Device& device, Backend wanted);

backend::Stream& native_stream(const Queue& queue, Backend wanted);

/// Null if the region is empty.
const backend::Memory* native_block(const Region& region, Backend wanted);

Queue queue_on(const Context& context, std::unique_ptr<backend::Stream> stream);

}  // namespace kernwerk::detail
