#pragma once

// PoCL before 6.0 makes a new record of a kernel and group size for each range that is wider than any before,
// and keeps those with an offset apart. A launch that ends releases the record used last instead of its own,
// and PoCL aborts when that one's count runs out. So a launch that moves to another record must not run
// beside others of its kernel, in any queue or context of the process.

#include <map>
#include <mutex>

#include "backend/backend.hpp"

namespace kernwerk::backend::opencl {

/// Orders the launches of one kernel.
class LaunchOrder {
 public:
  using Fences = std::vector<std::shared_ptr<const Fence>>;

  /// `identity` is the same for what the driver takes to be the same kernel.
  static LaunchOrder& of(const std::string& identity);

  /// `enqueue` makes the launch wait for the fences that it is given, and returns the launch's own.
  void add(const Launch& launch, const Stream& stream,
           const std::function<std::shared_ptr<const Fence>(const Fences&)>& enqueue);

 private:
  /// A stream's last launch. The stream keeps each fence until it is done.
  using Launches = std::map<const Stream*, std::weak_ptr<const Fence>>;

  struct Records {
    std::array<std::size_t, 2> widest{};  ///< Without an offset, and with one.
    bool has_offset = false;
    Launches latest;
    Launches before_move;
    Launches move;  ///< The one that changed `widest` or `has_offset` last.
  };

  std::mutex mutex_;
  std::map<Triple, Records> by_group_;
};

}  // namespace kernwerk::backend::opencl
