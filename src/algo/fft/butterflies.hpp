#pragma once

#include <string>
#include <vector>

namespace kernwerk::fft_parts {

/// OpenCL C for `butterfly(number* v, int radix)`, the forward transform of v[0] to v[radix - 1] for each of
/// these radices, as straight code.
std::string butterfly_source(const std::vector<std::size_t>& radices, bool wide);

}  // namespace kernwerk::fft_parts
