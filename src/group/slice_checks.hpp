#pragma once

// With bounds checks, a group's kernel also refuses an access outside the work-item's slices and their halo.

#include <functional>

#include "backend/backend.hpp"
#include "group/state.hpp"
#include "lang/check/bounds.hpp"

namespace kernwerk::group {

/// Calls `build` with the options, to which it adds the checks of slices if bounds checks are on.
Program build_with_slice_checks(const ProgramOptions& options,
                                const std::function<Program(const ProgramOptions&)>& build);

/// Throws unless the kernel declares so many parameters. Those that the checks add do not count.
void check_declared_count(const backend::Function& function, std::size_t given);

/// Appends the arguments for them, if the kernel has any. `slices` has an entry for each declared parameter.
void add_slice_arguments(const lang::KernelSignature& signature, std::span<const lang::Slices> slices,
                         std::vector<detail::Argument>& arguments);

}  // namespace kernwerk::group
