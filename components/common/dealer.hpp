#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <utility>

#include "common/share.hpp"

namespace kernwerk::tools {

/// Tells workers which chunk is next, and puts their results in order. It is not locked.
class Dealer {
 public:
  using WorkerId = std::pair<int, std::size_t>;  ///< A rank, and one of its workers.
  static constexpr std::size_t none = SIZE_MAX;

  explicit Dealer(std::size_t chunks) : chunks_{chunks} {}

  /// A chunk; `none` if the worker is no longer needed; nothing if it is to ask again soon.
  std::optional<std::size_t> take(const WorkerId& worker, const std::string& device);
  void put(const WorkerId& worker, Bytes result);

  /// The result whose turn it is, if it has come.
  std::optional<Bytes> pop();

  std::vector<Contribution> contributions() const;

 private:
  using Clock = std::chrono::steady_clock;
  using DeviceId = std::pair<int, std::string>;

  struct Hand {
    DeviceId device;
    std::size_t chunk = none;
    Clock::time_point since;
    Clock::duration pace{};  ///< The time of its last chunk; zero before the first.
    bool retired = false;
  };

  bool is_missing(std::size_t chunk) const { return chunk >= popped_ && !ready_.contains(chunk); }
  bool would_come_late(const Hand& hand) const;
  std::optional<std::size_t> overdue_chunk(const Hand& hand) const;

  std::size_t chunks_;
  std::size_t dealt_ = 0;
  std::size_t popped_ = 0;
  std::size_t ready_bytes_ = 0;
  std::map<std::size_t, Bytes> ready_;
  std::map<WorkerId, Hand> hands_;
  std::map<DeviceId, std::size_t> credits_;
};

}  // namespace kernwerk::tools
