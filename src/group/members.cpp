// Which devices a group is made of.

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "group/state.hpp"
#include "runtime/program/bundle/loaded.hpp"

namespace kernwerk {
namespace {

using detail::Access;

const backend::Device& native(const Device& device) { return *Access::state(device).native; }

bool is_same(const Device& a, const Device& b) {
  return a == b || (native(a).uuid == native(b).uuid && native(a).uuid != std::array<char, 16>{});
}

/// See backend::list().
bool is_preferred(const Device& a, const Device& b) { return a.backend() < b.backend(); }

}  // namespace

std::vector<Device> detail::distinct_devices(std::vector<Device> devices) {
  std::vector<Device> distinct;
  for (Device& device : devices) {
    const auto twin =
        std::ranges::find_if(distinct, [&](const Device& seen) { return is_same(seen, device); });
    if (twin == distinct.end()) {
      distinct.push_back(device);
    } else if (bundle::has_kernels_for(device) &&
               (is_preferred(device, *twin) || !bundle::has_kernels_for(*twin))) {
      *twin = device;
    }
  }
  return distinct;
}

std::vector<Device> find_devices(std::string_view ids) {
  std::vector<Device> found;
  for (std::size_t start = 0; start <= ids.size();) {
    const std::size_t end = std::min(ids.find(',', start), ids.size());
    std::string id{ids.substr(start, end - start)};
    start = end + 1;
    std::erase(id, ' ');
    if (!std::ranges::equal(id, std::string_view{"all"}, {}, [](char c) { return c | 32; })) {
      found.push_back(find_device(id));
      continue;
    }
    std::vector<Device> all = devices();
    std::erase_if(all, [](const Device& device) { return !bundle::has_kernels_for(device); });
    if (all.empty()) all.push_back(default_device());  // It throws, and says what to install.
    found.insert(found.end(), all.begin(), all.end());
  }
  return detail::distinct_devices(std::move(found));
}

std::vector<Device> sub_devices(const Device& device, const std::vector<std::size_t>& units) {
  const std::size_t has = device.properties().compute_units;
  const auto fits = [&](std::size_t count) { return count > 0 && count <= has; };
  if (units.empty() || !std::ranges::all_of(units, fits) || !fits(std::reduce(units.begin(), units.end()))) {
    fail(ErrorKind::invalid_argument, "{} has {} compute units, which cannot be split into parts of [{}]",
         device.id(), has, fmt::to_string(fmt::join(units, ", ")));
  }
  std::vector<Device> parts;
  for (const auto& part : native(device).partition(units)) {
    const std::string id = fmt::format("{}.{}", device.id(), parts.size());
    parts.push_back(Access::make<Device>(
        std::make_shared<const detail::DeviceState>(detail::DeviceState{id, device.backend(), part})));
  }
  if (parts.empty()) fail(ErrorKind::unsupported, "the driver of {} cannot split it", device.id());
  return parts;
}

DeviceGroup::DeviceGroup(const std::vector<Device>& devices) : Handle{nullptr} {
  if (devices.empty()) fail(ErrorKind::invalid_argument, "a group needs at least one device");
  const auto state = std::make_shared<detail::GroupState>();
  for (const Device& device : detail::distinct_devices(devices)) {
    const Context& context = state->contexts.emplace_back(device);
    // One chunk goes up, one is computed and one comes down. A CPU has nothing to move.
    std::vector<Queue>& queues = state->queues.emplace_back();
    while (queues.size() < (device.kind() == DeviceKind::cpu ? 1 : 3)) {
      queues.emplace_back(context, QueueOptions{.timing = true});
    }
  }
  state_ = state;
}

const std::vector<Context>& DeviceGroup::contexts() const { return state_->contexts; }

}  // namespace kernwerk
