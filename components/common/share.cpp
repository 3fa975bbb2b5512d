#include "common/share.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>

#include <fmt/core.h>

#include "ordered_chunks.hpp"

namespace kernwerk::tools {
namespace {

using namespace std::chrono_literals;

/// MPI's own waits spin, which would take a core from the workers.
constexpr auto poll_interval = 300us;

/// It ends a message to the leading rank, after the result of the worker's last chunk if there is one.
struct Request {
  enum class Kind { first, next, rank_is_done };

  std::size_t worker = 0;
  Kind kind = Kind::first;
  std::array<char, 60> device{};
};

template <class T>
Bytes with_ending(Bytes bytes, const T& value) {
  bytes.resize(bytes.size() + sizeof value);
  std::memcpy(&bytes[bytes.size() - sizeof value], &value, sizeof value);
  return bytes;
}

template <class T>
T cut_ending(Bytes& bytes) {
  T value;
  std::memcpy(&value, &bytes[bytes.size() - sizeof value], sizeof value);
  bytes.resize(bytes.size() - sizeof value);
  return value;
}

class Job {
 public:
  Job(const Ranks& ranks, std::size_t chunks) : ranks_{ranks}, chunks_{chunks}, ordered_{chunks} {}

  std::vector<Contribution> lead(const std::vector<Worker>& workers,
                                 const std::function<void(std::size_t, const Bytes&)>& write) {
    {
      std::vector<std::jthread> threads = start(workers, &Job::work_here);
      if (ranks_.count > 1) threads.emplace_back([this] { guarded([this] { serve(); }); });
      guarded([&] { write_in_order(write); });
    }
    if (failure_) std::rethrow_exception(failure_);
    return ordered_.contributions();
  }

  void follow(const std::vector<Worker>& workers) {
    start(workers, &Job::work_for_leader);
    if (failure_) std::rethrow_exception(failure_);
    ranks_.network->send(0, request_tag, with_ending({}, Request{.kind = Request::Kind::rank_is_done}));
  }

 private:
  static int answer_tag(std::size_t worker) { return first_worker_tag + static_cast<int>(worker); }

  void guarded(const std::function<void()>& part) {
    try {
      part();
    } catch (...) {
      const std::lock_guard lock{mutex_};
      if (!failed_.exchange(true)) failure_ = std::current_exception();
      changed_.notify_all();
    }
  }

  std::vector<std::jthread> start(const std::vector<Worker>& workers,
                                  void (Job::*work)(const Worker&, std::size_t)) {
    std::vector<std::jthread> threads;
    threads.reserve(workers.size());
    for (std::size_t i = 0; i < workers.size(); ++i) {
      threads.emplace_back([=, this, &workers] { guarded([&] { (this->*work)(workers[i], i); }); });
    }
    return threads;
  }

  void write_in_order(const std::function<void(std::size_t, const Bytes&)>& write) {
    for (std::size_t chunk = 0; chunk < chunks_; ++chunk) {
      std::optional<Bytes> result;
      std::unique_lock lock{mutex_};
      changed_.wait(lock, [&] { return failed_ || (result = ordered_.pop()); });
      if (!result) return;
      lock.unlock();
      changed_.notify_all();
      write(chunk, *result);
    }
  }

  void work_here(const Worker& worker, std::size_t index) {
    std::unique_lock lock{mutex_};
    while (!failed_) {
      const std::optional<std::size_t> chunk = ordered_.take({0, index}, worker.device);
      if (chunk == OrderedChunks::none) return;
      if (!chunk) {
        changed_.wait_for(lock, 2ms);
        continue;
      }
      lock.unlock();
      Bytes result = worker.compute(*chunk);
      lock.lock();
      ordered_.put({0, index}, std::move(result));
      changed_.notify_all();
    }
  }

  void work_for_leader(const Worker& worker, std::size_t index) {
    Request request{.worker = index};
    worker.device.copy(request.device.data(), request.device.size() - 1);
    for (Bytes result; !failed_; request.kind = Request::Kind::next) {
      ranks_.network->send(0, request_tag, with_ending(std::move(result), request));
      std::optional<Message> answer;
      while (!failed_ && !(answer = ranks_.network->try_receive(answer_tag(index))))
        std::this_thread::sleep_for(poll_interval);
      const std::size_t chunk = answer ? cut_ending<std::size_t>(answer->bytes) : OrderedChunks::none;
      if (chunk == OrderedChunks::none) return;
      result = worker.compute(chunk);
    }
  }

  /// Takes chunks for the workers of the other ranks, and puts their results.
  void serve() {
    std::map<OrderedChunks::WorkerId, std::string> waiting;
    for (int working = ranks_.count - 1; working > 0 && !failed_;) {
      std::optional<Message> message = ranks_.network->try_receive(request_tag);
      if (!message) std::this_thread::sleep_for(poll_interval);
      const std::lock_guard lock{mutex_};
      if (message) {
        const auto request = cut_ending<Request>(message->bytes);
        const OrderedChunks::WorkerId worker{message->sender, request.worker};
        if (request.kind == Request::Kind::next) ordered_.put(worker, std::move(message->bytes));
        if (request.kind == Request::Kind::rank_is_done) {
          --working;
        } else {
          waiting[worker] = request.device.data();
        }
        changed_.notify_all();
      }
      std::erase_if(waiting, [&](const auto& entry) {
        const auto& [worker, device] = entry;
        const std::optional<std::size_t> chunk = ordered_.take(worker, device);
        if (chunk) ranks_.network->send(worker.first, answer_tag(worker.second), with_ending({}, *chunk));
        return chunk.has_value();
      });
    }
  }

  Ranks ranks_;
  std::size_t chunks_;
  std::mutex mutex_;
  std::condition_variable changed_;
  OrderedChunks ordered_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::vector<Contribution> share(const Agreement& agreement, std::size_t chunks,
                                const std::vector<Worker>& workers,
                                const std::function<void(std::size_t, const Bytes&)>& write) {
  if (workers.empty()) throw Error{ErrorKind::invalid_argument, "a job needs a worker"};
  const Ranks& ranks = agreement.ranks();
  // This also keeps a quick rank from asking for the next job while the last one is still served.
  ranks.agree([&] { return Facts{{"the next step", fmt::format("to share {} chunks", chunks)}}; });
  Job job{ranks, chunks};
  if (ranks.leads()) return job.lead(workers, write);
  job.follow(workers);
  return {};
}

std::string describe(const std::vector<Contribution>& contributions) {
  if (contributions.size() < 2) return {};
  std::size_t all = 0;
  for (const Contribution& part : contributions) all += part.chunks;
  const bool several_ranks =
      std::ranges::any_of(contributions, [](const Contribution& part) { return part.rank > 0; });
  std::string lines;
  for (const Contribution& part : contributions) {
    if (several_ranks) lines += fmt::format("rank {}, ", part.rank);
    lines += fmt::format("{}: {} of {} chunks\n", part.device, part.chunks, all);
  }
  return lines;
}

}  // namespace kernwerk::tools
