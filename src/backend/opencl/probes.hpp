#pragma once

// A short test with known answers. It has a probe for each way in which a driver was found to give wrong
// results, and is built as any program is, so a driver passes if the ways around its quirks work.

#include "backend/opencl/context.hpp"

namespace kernwerk::backend::opencl {

/// The text of probes.cl.
std::string_view probe_source();

/// What the device gets wrong, such as "barriers". It throws if the test cannot be built or run.
std::vector<std::string_view> failed_probes(const OpenClDevice& device);

}  // namespace kernwerk::backend::opencl
