#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace kernwerk {

/// Runs tasks in order on a thread that starts with the first. The destructor waits for all of them.
class Worker {
 public:
  void post(std::function<void()> task) {
    const std::lock_guard lock{mutex_};
    tasks_.push_back(std::move(task));
    if (!thread_.joinable()) thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
    posted_.notify_one();
  }

 private:
  void run(const std::stop_token& stop) {
    while (const std::function<void()> task = next(stop)) task();
  }

  std::function<void()> next(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    if (!posted_.wait(lock, stop, [this] { return !tasks_.empty(); })) return {};
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<std::function<void()>> tasks_;
  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace kernwerk
