#pragma once

// The processes of a job that mpirun or srun started. Any other process is the only rank of its job.
// This is for programs: it starts MPI and catches signals, which no library may do.

#include <functional>
#include <string>
#include <vector>

#include <kernwerk/device.hpp>

#include "common/agreement.hpp"

namespace kernwerk::tools {

/// Runs a program's body as a rank, and gives its exit status. An exception is printed after `program`, and
/// a failure ends all ranks.
int run_rank(const std::string& program, const std::function<int()>& body);

/// From now on, a signal that ends the process removes unfinished `OutputFile`s first. `run_rank` calls it.
void remove_outputs_on_signals();

enum class Sharing { leader_only, among_ranks };

/// What common/command.hpp calls, with the facts of a parsed command line.
void begin_command(const Facts& command, Sharing sharing, bool writes_files);

const Ranks& ranks();

/// Whether this rank writes the outputs and the messages.
inline bool leads() { return ranks().leads(); }

/// What --device names, as kw::find_devices reads it. Ranks on one machine take different GPUs, unless the
/// option names one by its id.
std::vector<Device> devices_of_rank(const std::string& option);

/// Which of a machine's GPUs go to its rank number `place`: one, or with `all` every one that falls to it.
std::vector<std::size_t> gpus_of_rank(std::size_t gpus, std::size_t place, std::size_t ranks, bool all);

}  // namespace kernwerk::tools
