#include "common/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <kernwerk/group.hpp>
#include <kernwerk/output_file.hpp>

#include "launcher.hpp"
#include "mpi.hpp"

namespace kernwerk::tools {
namespace {

std::string program_name;
Launch launch = Launch::alone;
MpiPlace mpi_place;

void end_by_signal(int signal) {
  OutputFile::remove_unfinished();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void join_job() {
  mpi_place = start_mpi();
  ranks().agree([] { return Facts{{"the program", program_name + " " KERNWERK_VERSION}}; });
}

bool is_gpu(const Device& device) {
  return device.kind() == DeviceKind::discrete_gpu || device.kind() == DeviceKind::integrated_gpu;
}

}  // namespace

void remove_outputs_on_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGXFSZ}) {
    // What nohup ignores stays ignored.
    if (std::signal(signal, end_by_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

int run_rank(const std::string& program, const std::function<int()>& body) {
  program_name = program;
  int status = 1;
  try {
    launch = how_launched();
    // Starting MPI takes a good part of a second, so a process that is alone leaves it out.
    if (launch == Launch::task) join_job();
    remove_outputs_on_signals();
    const int outcome = body();
    // A rank that still waits to agree on something meets this instead, so none waits for ever.
    if (outcome == 0) ranks().agree([] { return Facts{{"the next step", "to exit"}}; });
    status = outcome;
  } catch (const std::exception& error) {
    const std::string who = ranks().count > 1 ? fmt::format("{}, rank {}", program, ranks().rank) : program;
    fmt::print(stderr, "{}: {}\n", who, error.what());
  }
  if (ranks().count > 1) {
    std::fflush(nullptr);
    end_mpi(status);
  }
  return status;
}

void begin_command(const Facts& command, Sharing sharing, bool writes_files) {
  // A task can join only once, so a script's turn is kept for the command that gains by it.
  if (launch == Launch::wrapped && sharing == Sharing::among_ranks && has_mpi) {
    join_job();
  } else if (writes_files && (launch == Launch::wrapped || launch == Launch::inherited)) {
    fmt::print(stderr,
               "{}: this process does the whole job alone, and so does any other task of mpirun or srun that "
               "runs this command. KERNWERK_MPI=1 connects them; KERNWERK_MPI=0 says that this is meant\n",
               program_name);
  }
  ranks().agree([&] { return command; });
}

const Ranks& ranks() { return mpi_place.in_job; }

std::vector<std::size_t> gpus_of_rank(std::size_t gpus, std::size_t place, std::size_t ranks, bool all) {
  if (gpus == 0) return {};
  std::vector<std::size_t> taken{place % gpus};
  for (std::size_t gpu = place + ranks; all && gpu < gpus; gpu += ranks) taken.push_back(gpu);
  return taken;
}

std::vector<Device> devices_of_rank(const std::string& option) {
  std::vector<Device> named = option.empty() ? std::vector{default_device()} : find_devices(option);
  const char* variable = std::getenv("KERNWERK_DEVICE");
  const std::string asked = option.empty() && variable ? variable : option;
  const auto first_gpu = std::ranges::find_if(named, is_gpu);
  if (mpi_place.on_machine.count == 1 || asked.find(':') != std::string::npos || first_gpu == named.end())
    return named;

  const bool all = std::ranges::count_if(named, is_gpu) > 1;
  std::vector<Device> gpus = all ? named : devices();
  std::erase_if(gpus, [&](const Device& device) {
    return !is_gpu(device) ||
           (!all && (device.backend() != first_gpu->backend() || device.kind() != first_gpu->kind()));
  });
  std::erase_if(named, is_gpu);
  for (const std::size_t gpu : gpus_of_rank(gpus.size(), static_cast<std::size_t>(mpi_place.on_machine.rank),
                                            static_cast<std::size_t>(mpi_place.on_machine.count), all)) {
    named.insert(named.begin(), gpus[gpu]);
  }
  return named;
}

}  // namespace kernwerk::tools
