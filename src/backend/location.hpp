#pragma once

#include <cstddef>
#include <cstdint>

namespace kernwerk::backend {

/// Where a byte lies, whichever wrapper holds it.
struct Location {
  /// The driver's object that `address` counts from. Null for the process's own addresses, which CUDA's
  /// devices share.
  const void* space = nullptr;
  std::uintptr_t address = 0;

  static Location on_host(const void* byte) { return {nullptr, reinterpret_cast<std::uintptr_t>(byte)}; }

  Location operator+(std::size_t bytes) const { return {space, address + bytes}; }
  bool operator==(const Location&) const = default;
};

inline bool overlap(const Location& a, std::size_t a_bytes, const Location& b, std::size_t b_bytes) {
  return a_bytes > 0 && b_bytes > 0 && a.space == b.space && a.address < b.address + b_bytes &&
         b.address < a.address + a_bytes;
}

}  // namespace kernwerk::backend
