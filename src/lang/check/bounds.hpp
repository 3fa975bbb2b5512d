#pragma once

#include "lang/translate.hpp"
#include "lang/tree.hpp"

namespace kernwerk::lang {

/// Rewrites an analysed program so that an access outside the buffer or array that its pointer came from is
/// reported instead of carried out. Adds the parameters of launch_abi.hpp, and the sites to `translation`.
void add_bounds_checks(Unit& unit, Translation& translation);

}  // namespace kernwerk::lang
