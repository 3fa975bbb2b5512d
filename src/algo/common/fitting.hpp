#pragma once

// A device's limit on groups is known beforehand, but a kernel's own limit only after its build. The second
// can be far lower: it depends on the registers that the compiler used.

#include <algorithm>
#include <bit>

#include <kernwerk/program.hpp>

#include "support/fail.hpp"

namespace kernwerk {

/// The most work-items that a device takes in a group along x.
inline std::size_t group_limit(const Device& device) {
  return std::min(device.properties().max_group_size, device.properties().max_group_extent[0]);
}

struct FittedKernel {
  Kernel kernel;
  std::size_t group;  ///< The work-items that it was built for.
};

/// Calls `build(group)` with `wanted`, and then with smaller powers of two, until it gives a kernel that can
/// run in groups of that size. Whatever depends on the size must be worked out from the result.
template <class Build>
FittedKernel fit_group(const Device& device, std::size_t wanted, const Build& build) {
  std::size_t group = wanted <= group_limit(device) ? wanted : std::bit_floor(group_limit(device));
  for (;;) {
    Kernel kernel = build(group);
    const std::size_t most = kernel.max_group_size();
    if (group <= most) return {std::move(kernel), group};
    if (most == 0) fail(ErrorKind::unsupported, "{} cannot run the kernel '{}'", device.id(), kernel.name());
    group = std::bit_floor(most);
  }
}

}  // namespace kernwerk
