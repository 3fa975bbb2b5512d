#pragma once

#include "common/trial.hpp"

namespace kernwerk::ct {

/// This program's part of `kernwerk selftest`.
selftest::Checks checks();

}  // namespace kernwerk::ct
