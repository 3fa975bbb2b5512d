// Runs a schedule: a worker thread for each queue of each device.

#include <algorithm>
#include <chrono>
#include <thread>

#include "group/schedule.hpp"
#include "group/state.hpp"
#include "support/fork.hpp"

namespace kernwerk {
namespace detail {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{64} << 20;

bool is_cpu(const Device& device) { return device.kind() == DeviceKind::cpu; }

group::DeviceProfile profile_of(const GroupState& group, std::size_t member, const Job& job) {
  const Device& device = group.contexts[member].device();
  const std::size_t filling = device.properties().compute_units * (is_cpu(device) ? 1 : 2048);
  return {.least_items = (filling - 1) / job.options.work_items_per_item + 1,
          .most_items = largest_chunk(group, member, job),
          .rate = job.rates ? (*job.rates)[member] : 0};
}

void judge_transfers(std::vector<DeviceShare>& shares) {
  const auto rate = [](const DeviceShare& share, double seconds) {
    return seconds > 0 ? static_cast<double>(share.items) / seconds : 0;
  };
  double cpu_rate = 0;
  for (const DeviceShare& share : shares) cpu_rate += is_cpu(share.device) ? rate(share, share.seconds) : 0;
  for (DeviceShare& share : shares) {
    share.slowed_by_transfers = !is_cpu(share.device) && rate(share, share.seconds) < cpu_rate &&
                                rate(share, share.kernel_seconds) > cpu_rate;
  }
}

class Run {
 public:
  Run(const GroupState& group, const Job& job)
      : group_{group}, job_{job}, schedule_{job.items, job.options.step} {
    for (std::size_t member = 0; member < group.contexts.size(); ++member) {
      report_.shares.push_back({group.contexts[member].device()});
      schedule_.add_device(profile_of(group, member, job));
      for (std::size_t worker = 0; worker < group.queues[member].size(); ++worker)
        schedule_.add_worker(member);
    }
  }

  GroupReport complete() {
    // GPUs choose first: a job too small to share is theirs.
    std::vector<std::jthread> threads;
    for (const bool cpus : {false, true}) {
      for (std::size_t member = 0; member < group_.contexts.size(); ++member) {
        if (is_cpu(group_.contexts[member].device()) != cpus) continue;
        for (std::size_t worker = 0; worker < group_.queues[member].size(); ++worker) {
          if (const auto portion = take(member))
            threads.emplace_back(&Run::drive, this, member, worker, *portion);
        }
      }
    }
    threads.clear();
    if (failure_) std::rethrow_exception(failure_);

    report_.seconds = now();
    judge_transfers(report_.shares);
    for (std::size_t member = 0; job_.rates && member < group_.contexts.size(); ++member) {
      // One that sat out is measured afresh, since its rate may stem from a compiler's pause.
      (*job_.rates)[member] = report_.shares[member].chunks > 0 ? schedule_.rate(member) : 0;
    }
    return report_;
  }

 private:
  double now() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  std::optional<group::Portion> take(std::size_t member) {
    const std::lock_guard lock{mutex_};
    return failure_ ? std::nullopt : schedule_.take(member, now());
  }

  void record(std::size_t member, const group::Portion& portion, const ChunkSeconds& seconds) {
    const std::lock_guard lock{mutex_};
    DeviceShare& share = report_.shares[member];
    share.seconds = now();
    share.items += portion.count;
    share.chunks += 1;
    share.transfer_seconds += seconds.transfers;
    share.kernel_seconds += seconds.kernel;
    schedule_.finish(member, portion, share.seconds);
  }

  void drive(std::size_t member, std::size_t worker, std::optional<group::Portion> portion) {
    const Queue& queue = group_.queues[member][worker];
    std::exception_ptr failure;
    try {
      for (; portion; portion = take(member)) {
        record(member, *portion, job_.work({queue, member, portion->first, portion->count}, worker));
      }
      return;
    } catch (const Error& error) {
      const std::string message = fmt::format("on {}: {}", queue.context().device().id(), error.what());
      failure = std::make_exception_ptr(Error{error.kind(), message});
    } catch (...) {
      failure = std::current_exception();
    }
    {
      const std::lock_guard lock{mutex_};
      if (!failure_) failure_ = failure;
    }
    // What the chunk had queued may still use the caller's memory. Its own failure adds nothing.
    try {
      queue.finish();
    } catch (const Error&) {
    }
  }

  const GroupState& group_;
  const Job& job_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  group::Schedule schedule_;
  GroupReport report_;
  std::exception_ptr failure_;
};

}  // namespace

std::size_t largest_chunk(const GroupState& group, std::size_t member, const Job& job) {
  const std::size_t step = job.options.step;
  const std::size_t per_item = job.options.bytes_per_item;
  if (per_item == 0) return job.items;
  const DeviceProperties& limits = group.contexts[member].device().properties();
  const std::size_t spare = limits.memory_bytes - std::min(limits.memory_bytes, job.bytes_per_device);
  const std::size_t room = std::min(spare / 4 / group.queues[member].size(), limits.max_allocation_bytes / 2);
  // A wide halo is worth larger chunks.
  const std::size_t bytes = std::min(room, std::max(chunk_bytes, 8 * job.bytes_per_chunk));
  const std::size_t items = (bytes - std::min(bytes, job.bytes_per_chunk)) / per_item;
  return std::min(std::max(items / step, std::size_t{1}) * step, job.items);
}

KERNWERK_API GroupReport deal(const GroupState& group, const Job& job) { return Run{group, job}.complete(); }

}  // namespace detail

GroupReport DeviceGroup::deal(Size items, const std::function<void(const Chunk&)>& work,
                              const DealOptions& options) const {
  if (options.step == 0 || options.work_items_per_item == 0) {
    fail(ErrorKind::invalid_argument, "deal: step and work_items_per_item must be at least 1");
  }
  const auto run = [&](const Chunk& chunk, std::size_t) {
    work(chunk);
    chunk.queue.finish();
    return detail::ChunkSeconds{};
  };
  refuse_forked_child();
  const std::lock_guard lock{state_->one_job};
  return detail::deal(*state_, {.items = items, .options = options, .work = run});
}

std::string GroupReport::text() const {
  double all = 0;
  for (const DeviceShare& share : shares) all += static_cast<double>(share.items);
  std::string lines;
  for (const DeviceShare& share : shares) {
    lines += fmt::format("{:<11}{:5.1f}% in {} chunk{}", share.device.id(),
                         100 * static_cast<double>(share.items) / std::max(all, 1.), share.chunks,
                         share.chunks == 1 ? "" : "s");
    if (share.transfer_seconds > 0) {
      lines += fmt::format(", {:.0f}% of their time in transfers",
                           100 * share.transfer_seconds / (share.transfer_seconds + share.kernel_seconds));
    }
    lines += fmt::format("  ({})\n", share.device.name());
    if (share.slowed_by_transfers) {
      lines += fmt::format(
          "{:<11}computes faster than the CPU, but its transfers make it the slower choice\n", "");
    }
  }
  return lines + fmt::format("{:.4g} s in all\n", seconds);
}

}  // namespace kernwerk
