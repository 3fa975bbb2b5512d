#include "inputs.hpp"

namespace kernwerk::ct {

void run_view(const Flags&) {
  throw Error{ErrorKind::unsupported,
              "this build has no window; it needs GLFW, libepoxy and -DKERNWERK_GL=ON"};
}

}  // namespace kernwerk::ct
