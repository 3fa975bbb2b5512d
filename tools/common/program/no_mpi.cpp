#include <kernwerk/error.hpp>

#include "mpi.hpp"

namespace kernwerk::tools {

const bool has_mpi = false;

MpiPlace start_mpi() {
  throw Error{
      ErrorKind::unsupported,
      "this build has no MPI, so each task would do the whole job: configure with -DKERNWERK_MPI=ON, or "
      "set KERNWERK_MPI=0 if each has a job of its own"};
}

void end_mpi(int) {}

}  // namespace kernwerk::tools
