// Takes the place of loops.cpp in a build without that component.

#include "checks.hpp"

namespace kernwerk::selftest {

Checks loop_checks() {
  return {{"loops.stencil", [](const Trial&) {
             throw Error{ErrorKind::unsupported,
                         "this build cannot read C; in a checkout, './start selftest loops' adds that"};
           }}};
}

}  // namespace kernwerk::selftest
