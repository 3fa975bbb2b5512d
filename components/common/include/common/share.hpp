#pragma once

// Shares a job's chunks among threads, which may drive different devices, and among MPI ranks.

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <kernwerk/device.hpp>

#include "common/agreement.hpp"

namespace kernwerk::tools {

struct Worker {
  std::string device;  ///< For the report. Several workers may name one.
  /// Runs on the worker's own thread. A chunk that a slow worker holds up may be computed twice.
  std::function<Bytes(std::size_t chunk)> compute;
};

struct Contribution {
  int rank = 0;
  std::string device;
  std::size_t chunks = 0;
};

/// Returns when every chunk is written. Every rank calls it with the same `chunks`; only the leading one has
/// `write` called, on this thread and in the chunks' order, and gets the contributions. Results that wait
/// for their turn take 64 MiB at most, and one more per worker. The first exception ends the job, and is
/// thrown again.
std::vector<Contribution> share(const Agreement& agreement, std::size_t chunks,
                                const std::vector<Worker>& workers,
                                const std::function<void(std::size_t chunk, const Bytes& result)>& write);

/// A line for each device, if there were several.
std::string describe(const std::vector<Contribution>& contributions);

}  // namespace kernwerk::tools
