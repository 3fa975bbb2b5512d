#pragma once

// A device's limit on groups is known beforehand, but a kernel's own limit only after its build. The second
// can be far lower: it depends on the registers that the compiler used.

#include <algorithm>
#include <bit>
#include <optional>
#include <string>

#include <kernwerk/program.hpp>

namespace kernwerk {

/// The most work-items that a device takes in a group along x.
inline std::size_t group_limit(const Device& device) {
  return std::min(device.properties().max_group_size, device.properties().max_group_extent[0]);
}

struct FittedKernel {
  Kernel kernel;
  std::size_t group;  ///< The work-items that it was built for.
};

/// Calls `attempt(most)`, which plans for groups of at most that size and builds its kernels. It gives a
/// kernel whose own limit is lower than it was planned for, and is then called again with less; or nothing.
template <class Attempt>
void lower_until_it_fits(std::size_t most, const Attempt& attempt) {
  while (const std::optional<Kernel> misfit = attempt(most)) {
    const std::size_t limit = misfit->max_group_size();
    if (limit == 0 || limit >= most) {
      throw Error{ErrorKind::unsupported, "the kernel '" + misfit->name() + "' cannot do with groups of " +
                                              std::to_string(limit) + " work-items"};
    }
    most = std::bit_floor(limit);
  }
}

/// Calls `build(group)` with `wanted`, and then with smaller powers of two, until it gives a kernel that can
/// run in groups of that size. Whatever depends on the size must be worked out from the result.
template <class Build>
FittedKernel fit_group(const Device& device, std::size_t wanted, const Build& build) {
  std::optional<FittedKernel> fitted;
  const std::size_t limit = group_limit(device);
  lower_until_it_fits(wanted <= limit ? wanted : std::bit_floor(limit), [&](std::size_t group) {
    const Kernel& kernel = fitted.emplace(FittedKernel{build(group), group}).kernel;
    return group <= kernel.max_group_size() ? std::nullopt : std::optional{kernel};
  });
  return std::move(fitted).value();
}

}  // namespace kernwerk
