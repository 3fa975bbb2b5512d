#pragma once

namespace kernwerk::tools {

/// What a launcher, such as mpirun or srun, has to do with this process. Its variables alone do not tell,
/// since all that a task starts inherits them.
enum class Launch {
  alone,      ///< Nothing, or the task is an MPI program that has taken the rank for itself.
  inherited,  ///< It has a task's variables, but no way to the other tasks. They may be doing the same.
  wrapped,    ///< A task, such as a script, started it, and it can take that task's rank.
  task,       ///< It is one of several tasks.
};

Launch how_launched();

}  // namespace kernwerk::tools
