// Takes the place of loops.cpp in a build without that component.

#include "commands.hpp"
#include "support/fail.hpp"

namespace kernwerk::command {

void explain_loops(const LoopsFlags&) {
  fail(ErrorKind::unsupported,
       "this build cannot read C: install isl, and configure with -DKERNWERK_LOOPS=ON");
}

void run_c_function(const RunFlags&) { explain_loops({}); }

}  // namespace kernwerk::command
