#include "launcher.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <initializer_list>
#include <sstream>
#include <string>
#include <vector>

#include <kernwerk/error.hpp>

namespace kernwerk::tools {
namespace {

using Names = std::initializer_list<const char*>;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool any_is_set(Names variables) {
  return std::ranges::any_of(variables, [](const char* name) { return !variable(name).empty(); });
}

bool several_tasks() {
  // mpirun starts its own daemons with srun, so its count comes before Slurm's.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const std::string size = variable(name); !size.empty()) return size != "1";
  }
  return false;
}

/// Empty if the process is gone, or hidden.
std::string about_process(pid_t process, const char* file) {
  std::ostringstream text;
  text << std::ifstream{fmt::format("/proc/{}/{}", process, file)}.rdbuf();
  return text.str();
}

pid_t parent_of(pid_t process) {
  const std::string status = about_process(process, "status"), label = "\nPPid:";
  const std::size_t at = status.find(label);
  return at == std::string::npos ? 0 : std::stoi(status.substr(at + label.size()));
}

bool is_launcher(pid_t process) {
  const std::string name = about_process(process, "comm");
  return std::ranges::any_of(Names{"mpirun", "mpiexec", "orterun", "orted", "prte", "hydra_pmi_proxy",
                                   "pmi_proxy", "slurmstepd", "flux-shell", "palsd"},
                             [&](const char* launcher) { return name.starts_with(launcher); });
}

bool uses_mpi(pid_t process) { return about_process(process, "maps").find("/libmpi") != std::string::npos; }

}  // namespace

Launch how_launched() {
  const std::string wish = variable("KERNWERK_MPI");
  if (!wish.empty() && wish != "0" && wish != "1")
    throw Error{ErrorKind::invalid_argument, fmt::format("KERNWERK_MPI is '{}', and must be 0 or 1", wish)};
  if (wish == "0" || !several_tasks()) return Launch::alone;
  if (wish == "1" || variable("SLURM_TASK_PID") == std::to_string(getpid()) || is_launcher(getppid()))
    return Launch::task;

  // Under srun --pty, only one task has the user's shell, so the others would never come.
  const bool can_join = any_is_set({"PMIX_RANK", "PMI_RANK"}) && !any_is_set({"SLURM_PTY_PORT"});
  std::vector<pid_t> below_launcher;
  for (pid_t ancestor = getppid(); ancestor > 0; ancestor = parent_of(ancestor)) {
    if (is_launcher(ancestor)) {
      if (std::ranges::any_of(below_launcher, uses_mpi)) return Launch::alone;
      return can_join ? Launch::wrapped : Launch::inherited;
    }
    below_launcher.push_back(ancestor);
  }
  return any_is_set({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) ? Launch::inherited : Launch::alone;
}

}  // namespace kernwerk::tools
