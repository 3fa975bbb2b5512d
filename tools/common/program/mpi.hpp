#pragma once

#include "common/agreement.hpp"

namespace kernwerk::tools {

struct MpiPlace {
  Ranks in_job;
  Ranks on_machine;  ///< Only its numbers are set.
};

extern const bool has_mpi;

/// Throws unless MPI connects this process with others.
MpiPlace start_mpi();

/// A status other than 0 ends all ranks.
void end_mpi(int status);

}  // namespace kernwerk::tools
