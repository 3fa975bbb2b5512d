#pragma once

#include <cstdint>
#include <string>

namespace kernwerk::conformance {

/// A test file of random integer and vector statements, free of undefined behaviour. Its expected values come
/// from evaluating them exactly on the host.
std::string random_program(std::uint32_t seed, int statements = 24);

}  // namespace kernwerk::conformance
