#include "common/ranks.hpp"

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include <fmt/core.h>
#ifdef KERNWERK_MPI
#include <mpi.h>
#endif

#include <kernwerk/group.hpp>

#include "messages.hpp"

namespace kernwerk::tools {
namespace {

struct Place {
  int rank = 0;
  int count = 1;
};

Place in_job;
Place on_machine;

/// Starting MPI takes a good part of a second, so a process that is alone leaves it out.
bool has_company() {
  const auto several = [](const char* variable) {
    const char* size = std::getenv(variable);
    return size && std::string_view{size} != "1";
  };
  return several("OMPI_COMM_WORLD_SIZE") || several("PMI_SIZE") || several("SLURM_STEP_NUM_TASKS");
}

#ifdef KERNWERK_MPI

Place place_in(MPI_Comm ranks) {
  Place place;
  MPI_Comm_rank(ranks, &place.rank);
  MPI_Comm_size(ranks, &place.count);
  return place;
}

void join_job() {
  int threads = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threads);
  in_job = place_in(MPI_COMM_WORLD);
  if (in_job.count == 1) {
    throw Error{
        ErrorKind::unsupported,
        "several tasks were started, but MPI does not connect them: use the mpirun of the MPI that this "
        "program was built with, or srun --mpi=pmix"};
  }
  if (threads != MPI_THREAD_MULTIPLE)
    throw Error{ErrorKind::unsupported, "this MPI lacks MPI_THREAD_MULTIPLE"};
  MPI_Comm machine{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  on_machine = place_in(machine);
  MPI_Comm_free(&machine);
}

/// MPI's own wait spins until the other rank answers, on a core that a worker could use.
void wait_for(MPI_Request& request) {
  using namespace std::chrono;
  const auto patient_from = steady_clock::now() + 2ms;
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;) {
    if (steady_clock::now() > patient_from) std::this_thread::sleep_for(100us);
  }
}

void leave_job(int status) {
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
}

#else

void join_job() {
  throw Error{ErrorKind::unsupported,
              "this build has no MPI, so each rank would do the whole job: configure with -DKERNWERK_MPI=ON"};
}

void leave_job(int) {}

#endif

bool is_gpu(const Device& device) {
  return device.kind() == DeviceKind::discrete_gpu || device.kind() == DeviceKind::integrated_gpu;
}

}  // namespace

#ifdef KERNWERK_MPI

void send(int rank, int tag, const Bytes& bytes) {
  if (bytes.size() > INT_MAX) throw Error{ErrorKind::unsupported, "a chunk's result is over 2 GiB"};
  MPI_Request request{};
  MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, tag, MPI_COMM_WORLD, &request);
  wait_for(request);
}

std::optional<Message> try_receive(int tag) {
  int found = 0;
  MPI_Message handle{};
  MPI_Status status{};
  MPI_Improbe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &handle, &status);
  if (!found) return std::nullopt;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  Message message{status.MPI_SOURCE, Bytes(static_cast<std::size_t>(size))};
  MPI_Request request{};
  MPI_Imrecv(message.bytes.data(), size, MPI_BYTE, &handle, &request);
  wait_for(request);
  return message;
}

#else

void send(int, int, const Bytes&) { join_job(); }
std::optional<Message> try_receive(int) { return std::nullopt; }

#endif

int run_rank(const std::string& program, const std::function<int()>& body) {
  int status = 1;
  try {
    if (has_company()) join_job();
    status = body();
  } catch (const std::exception& error) {
    const std::string who = in_job.count > 1 ? fmt::format("{}, rank {}", program, in_job.rank) : program;
    fmt::print(stderr, "{}: {}\n", who, error.what());
  }
  if (in_job.count > 1) {
    std::fflush(nullptr);
    leave_job(status);
  }
  return status;
}

int rank() { return in_job.rank; }
int rank_count() { return in_job.count; }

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
  if (on_machine.count == 1 || asked.find(':') != std::string::npos || first_gpu == named.end()) return named;

  const bool all = std::ranges::count_if(named, is_gpu) > 1;
  std::vector<Device> gpus = all ? named : devices();
  std::erase_if(gpus, [&](const Device& device) {
    return !is_gpu(device) ||
           (!all && (device.backend() != first_gpu->backend() || device.kind() != first_gpu->kind()));
  });
  std::erase_if(named, is_gpu);
  for (const std::size_t gpu : gpus_of_rank(gpus.size(), static_cast<std::size_t>(on_machine.rank),
                                            static_cast<std::size_t>(on_machine.count), all)) {
    named.insert(named.begin(), gpus[gpu]);
  }
  return named;
}

}  // namespace kernwerk::tools
