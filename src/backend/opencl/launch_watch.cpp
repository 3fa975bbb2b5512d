#include "backend/opencl/launch_watch.hpp"

#include <algorithm>

namespace kernwerk::backend::opencl {
namespace {

cl_int status_of(const OwnedEvent& event) {
  return query<cl_int>(api().clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
}

}  // namespace

LaunchWatch::Shape LaunchWatch::shape_of(const Launch& launch) {
  constexpr std::size_t long_range = 65535;
  bool is_long = false;
  for (std::size_t d = 0; d < 3; ++d) is_long |= launch.group_count(d) * launch.group[d] >= long_range;
  return {launch.group, launch.offset != Triple{}, is_long};
}

void LaunchWatch::add(OwnedEvent launch, std::string kernel_name) {
  const std::lock_guard lock{mutex_};
  launches_.emplace_back(std::move(launch), std::move(kernel_name));
}

void LaunchWatch::check() {
  const std::lock_guard lock{mutex_};
  std::erase_if(launches_, [](const auto& launch) { return status_of(launch.first) == CL_COMPLETE; });
  for (const auto& [event, name] : launches_) {
    if (status_of(event) < 0)
      fail(ErrorKind::fault, "the driver could not compile kernel '{}' at its launch, and skipped it", name);
  }
}

}  // namespace kernwerk::backend::opencl
