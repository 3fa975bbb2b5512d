#pragma once

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <mutex>
#include <string>

namespace kernwerk::tools {

/// Says how far a job is: "1200 of 5000 images (24%), 310 a second, 12 s left". On a terminal it is one line
/// that changes; elsewhere, a line at each tenth. Both wait for `interval`, so that a quick job says only
/// that it is done. Any thread may call it.
class Progress {
 public:
  Progress(std::string things, std::size_t total, std::FILE* stream = stderr,
           std::chrono::milliseconds interval = std::chrono::milliseconds{500});
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(std::size_t count = 1);

 private:
  using Clock = std::chrono::steady_clock;

  std::string things_;
  std::size_t total_;
  std::FILE* stream_;
  Clock::duration interval_;
  bool terminal_;
  Clock::time_point start_ = Clock::now(), shown_at_ = start_;
  std::size_t done_ = 0, shown_ = 0;
  std::mutex mutex_;
};

}  // namespace kernwerk::tools
