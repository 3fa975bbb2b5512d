#include "lang/check/bounds.hpp"

namespace kernwerk::lang {

void add_bounds_checks(Unit&, Translation&) {
  fail(ErrorKind::unsupported, "bounds checks are not available");
}

std::string describe(const CheckReport&, const Translation&) {
  fail(ErrorKind::unsupported, "bounds checks are not available");
}

}  // namespace kernwerk::lang
