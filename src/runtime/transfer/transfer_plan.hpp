#pragma once

#include "runtime/state.hpp"

namespace kernwerk::detail {

/// One end of a transfer, and what must be kept alive for it.
struct Side {
  backend::Endpoint endpoint;
  Region region;  ///< Narrowed to the bytes from the box's first to its last.
  const Image* image = nullptr;
  std::shared_ptr<void> owner;
};

struct TransferPlan {
  Side from;
  Side to;
  backend::Triple extent{};  ///< Its width in bytes.

  backend::Copy copy() const { return {from.endpoint, to.endpoint, extent}; }
  std::size_t bytes() const { return copy().bytes(); }
};

/// Checks types, sizes and windows. `open_device` is the queue's.
TransferPlan plan_transfer(const OpenDevice& open_device, const Place& from, const Place& to,
                           const CopyOptions& options);

}  // namespace kernwerk::detail
