#pragma once

#include <mutex>

#include <kernwerk/group.hpp>

#include "runtime/state.hpp"

namespace kernwerk::detail {

struct GroupState {
  std::vector<Context> contexts;
  /// For each context, a timed queue per worker. A worker is a thread that runs one chunk at a time.
  std::vector<std::vector<Queue>> queues;
  mutable std::mutex one_job;
};

/// `devices` with each card once, under CUDA if that can compile.
std::vector<Device> distinct_devices(std::vector<Device> devices);

struct ChunkSeconds {
  double transfers = 0;
  double kernel = 0;
};

struct Job {
  std::size_t items = 0;
  DealOptions options;
  /// Runs the chunk to its end. `worker` is the number of its queue among those of the member.
  std::function<ChunkSeconds(const Chunk& chunk, std::size_t worker)> work;
  std::size_t bytes_per_chunk = 0;  ///< Beyond those of its items.
  std::size_t bytes_per_device = 0;
  std::vector<double>* rates = nullptr;  ///< Items per second of each member, known and to be updated.
};

/// The most items in one of the device's chunks.
std::size_t largest_chunk(const GroupState& group, std::size_t member, const Job& job);

GroupReport deal(const GroupState& group, const Job& job);

}  // namespace kernwerk::detail
