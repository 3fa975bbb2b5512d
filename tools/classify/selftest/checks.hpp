#pragma once

#include "common/trial.hpp"

namespace kernwerk::classify {

/// This program's part of `kernwerk selftest`.
selftest::Checks checks();

}  // namespace kernwerk::classify
