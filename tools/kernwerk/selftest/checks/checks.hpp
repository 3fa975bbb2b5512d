#pragma once

// The core's checks, a file for each area. Sizes are odd and lie past the edge of a tile, so that kernels
// take their paths for whole tiles and for the rest. What is expected never comes from a device.

#include "common/trial.hpp"

namespace kernwerk::selftest {

Checks runtime_checks();
Checks array_checks();
Checks gemm_checks();
Checks solve_checks();
Checks fft_checks();
Checks image_checks();
Checks loop_checks();

/// For a computation whose errors add up to `units` rounding steps of `Real`.
template <class Real>
constexpr double roundings(double units) {
  return units * std::numeric_limits<Real>::epsilon();
}

}  // namespace kernwerk::selftest
