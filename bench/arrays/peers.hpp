#pragma once

#include <functional>
#include <optional>
#include <string>

#include "measure/arrays_workload.hpp"
#include "measure/timing.hpp"

namespace kernwerk::arrays {

struct Contender {
  std::string name;
  Timed timed;                            ///< A sort restores its keys first.
  std::function<void()> restore = {};     ///< That part alone, whose time is taken off.
  std::function<void()> deliver = [] {};  ///< Puts the result in the workload's buffers.
};

/// Each is empty if that peer lacks the task.
std::optional<Contender> cuda_peer(const Workload& work);
std::optional<Contender> boost_compute_peer(const Workload& work);
std::optional<Contender> host_peer(const Workload& work);

}  // namespace kernwerk::arrays
