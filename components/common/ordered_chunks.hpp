#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <utility>

#include "common/share.hpp"
#include "group/schedule.hpp"

namespace kernwerk::tools {

/// Gives workers the chunks that a `group::Schedule` chooses, one item each, and puts their results in order.
/// It is not locked.
class OrderedChunks {
 public:
  using WorkerId = std::pair<int, std::size_t>;  ///< A rank, and one of its workers.
  static constexpr std::size_t none = SIZE_MAX;

  explicit OrderedChunks(std::size_t count) : count_{count}, schedule_{count, 1} {}

  /// A chunk; `none` if the worker is no longer needed; nothing if it is to ask again soon.
  std::optional<std::size_t> take(const WorkerId& worker, const std::string& device);
  void put(const WorkerId& worker, Bytes result);

  /// The result whose turn it is, if it has come.
  std::optional<Bytes> pop();

  std::vector<Contribution> contributions() const;

 private:
  struct DeviceRecord {
    std::size_t number = 0;  ///< In the schedule.
    std::size_t results = 0;
  };

  struct Assignment {
    DeviceRecord* device = nullptr;
    group::Portion portion;
  };

  Assignment& assignment_of(const WorkerId& worker, const std::string& device);
  double now() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  std::size_t count_;
  group::Schedule schedule_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::map<std::pair<int, std::string>, DeviceRecord> devices_;  ///< By rank and name.
  std::map<WorkerId, Assignment> assignments_;
  std::size_t popped_ = 0;
  std::size_t ready_bytes_ = 0;
  std::map<std::size_t, Bytes> ready_;
};

}  // namespace kernwerk::tools
