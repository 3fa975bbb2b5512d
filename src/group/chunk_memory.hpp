#pragma once

#include <span>
#include <utility>
#include <vector>

#include "group/state.hpp"

namespace kernwerk::detail {

/// The bytes of a host array that one chunk works on. The other spans lie inside `array`.
struct HostPart {
  std::span<std::byte> array;
  ElementType element;           ///< As the kernel sees it.
  std::span<std::byte> touched;  ///< What the kernel may read or write.
  std::span<std::byte> written;
  bool needs_upload = true;
};

/// Device memory that serves one chunk after another. It is allocated at its first use.
struct ReusedBlock {
  std::size_t most_touched = 0;  ///< Bytes, in any of those chunks.
  Region memory;
};

/// Brings parts of host arrays to the device for one chunk, and brings back what its kernel wrote. A CPU
/// works on the arrays where they lie.
class KERNWERK_API ChunkMemory {
 public:
  explicit ChunkMemory(const Queue& queue) : queue_{queue} {}

  /// Returns the kernel's argument, in which the part has the indices that it has in the whole array. A copy
  /// goes into `reused`, or else into temporary memory.
  Region place(const HostPart& part, ReusedBlock* reused = nullptr);
  void bring_back(const Region& from, std::span<std::byte> to);
  /// Waits for the kernel and downloads. If the kernel has failed, nothing is downloaded.
  ChunkSeconds complete(const Event& kernel);

 private:
  void copy(const Place& from, const Place& to);

  const Queue& queue_;
  std::vector<std::pair<Region, std::span<std::byte>>> downloads_;
  ChunkSeconds seconds_;
};

}  // namespace kernwerk::detail

namespace kernwerk::group {
using detail::ChunkMemory, detail::HostPart, detail::ReusedBlock;
}
