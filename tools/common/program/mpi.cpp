#include "mpi.hpp"

#include <mpi.h>

#include <chrono>
#include <climits>
#include <cstdlib>
#include <thread>

#include <kernwerk/error.hpp>

namespace kernwerk::tools {
namespace {

/// MPI's own wait spins until the other rank answers, on a core that a worker could use.
void wait_for(MPI_Request& request) {
  using namespace std::chrono;
  const auto patient_from = steady_clock::now() + 2ms;
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;) {
    if (steady_clock::now() > patient_from) std::this_thread::sleep_for(100us);
  }
}

class MpiNetwork final : public Network {
 public:
  void send(int rank, int tag, const Bytes& bytes) override {
    if (bytes.size() > INT_MAX) throw Error{ErrorKind::unsupported, "a chunk's result is over 2 GiB"};
    MPI_Request request{};
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, tag, MPI_COMM_WORLD, &request);
    wait_for(request);
  }

  std::optional<Message> try_receive(int tag) override {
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
};

Ranks place_in(MPI_Comm communicator) {
  Ranks place;
  MPI_Comm_rank(communicator, &place.rank);
  MPI_Comm_size(communicator, &place.count);
  return place;
}

[[noreturn]] void fail_unconnected() {
  throw Error{
      ErrorKind::unsupported,
      "several tasks were started, but MPI does not connect them: use the mpirun of the MPI that this "
      "program was built with, or srun --mpi=pmix; or set KERNWERK_MPI=0 if each has a job of its own"};
}

}  // namespace

const bool has_mpi = true;

MpiPlace start_mpi() {
  // Without a process manager to ask, Open MPI ends a task of Slurm's with a page of its own.
  if (!std::getenv("PMIX_RANK") && !std::getenv("PMI_RANK")) fail_unconnected();
  int threads = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threads);
  MpiPlace place{place_in(MPI_COMM_WORLD)};
  if (place.in_job.count == 1) fail_unconnected();
  if (threads != MPI_THREAD_MULTIPLE)
    throw Error{ErrorKind::unsupported, "this MPI lacks MPI_THREAD_MULTIPLE"};
  static MpiNetwork network;
  place.in_job.network = &network;
  MPI_Comm machine{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  place.on_machine = place_in(machine);
  MPI_Comm_free(&machine);
  return place;
}

void end_mpi(int status) {
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
}

}  // namespace kernwerk::tools
