#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "runtime/bundle/loaded.hpp"
#include "runtime/lane.hpp"
#include "runtime/staging.hpp"
#include "support/files.hpp"

namespace kernwerk {
namespace {

using detail::Access;

std::vector<Platform> discover(Backend backend) {
  const bool cuda = backend == Backend::cuda;
  std::vector<Platform> platforms;
  std::size_t count = 0;
  for (const backend::Platform& found : cuda ? backend::cuda_platforms() : backend::opencl_platforms()) {
    Platform& platform =
        platforms.emplace_back(Platform{backend, found.name, found.version, {}, found.problem});
    for (const auto& native : found.devices) {
      const std::string id = fmt::format("{}:{}", cuda ? "cuda" : "opencl", count++);
      platform.devices.push_back(Access::make<Device>(
          std::make_shared<const detail::DeviceState>(detail::DeviceState{id, backend, native})));
    }
  }
  return platforms;
}

/// A driver takes up to half a second to start, so each is woken only when it is asked for.
template <Backend backend>
const std::vector<Platform>& discovered() {
  static const auto* const platforms = new std::vector<Platform>{discover(backend)};
  return *platforms;
}

std::vector<Device> devices_of(const std::vector<Platform>& platforms) {
  std::vector<Device> devices;
  for (const Platform& platform : platforms) {
    devices.insert(devices.end(), platform.devices.begin(), platform.devices.end());
  }
  return devices;
}

std::optional<Device> best(const std::vector<Device>& devices) {
  const auto rank = [](const Device& device) {
    return std::tuple{!bundle::has_kernels_for(device), device.kind(), device.backend()};
  };
  const auto found = std::ranges::min_element(devices, {}, rank);
  return found == devices.end() ? std::nullopt : std::optional{*found};
}

std::string what_there_is() {
  std::string text;
  for (const Device& device : devices()) text += fmt::format("\n  {}  {}", device.id(), device.name());
  if (!text.empty()) text.insert(0, " There are:");
  for (const Platform& platform : platforms()) {
    if (!platform.problem.empty()) text += fmt::format("\n  {}: {}", platform.name, platform.problem);
  }
  return text;
}

std::optional<Device> look_up(std::string id) {
  for (char& c : id) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  std::vector<Device> candidates = id.starts_with("cuda")     ? devices_of(discovered<Backend::cuda>())
                                   : id.starts_with("opencl") ? devices_of(discovered<Backend::opencl>())
                                                              : devices();
  std::erase_if(candidates, [&](const Device& device) {
    if (id == "gpu")
      return device.kind() != DeviceKind::discrete_gpu && device.kind() != DeviceKind::integrated_gpu;
    if (id == "cpu") return device.kind() != DeviceKind::cpu;
    return id != "cuda" && id != "opencl" && id != device.id();
  });
  return best(candidates);
}

}  // namespace

const std::string& Device::id() const { return state_->id; }
const std::string& Device::name() const { return state_->native->name; }
Backend Device::backend() const { return state_->backend; }
DeviceKind Device::kind() const { return state_->native->kind; }
const DeviceProperties& Device::properties() const { return state_->native->properties; }

std::vector<Platform> platforms() {
  std::vector<Platform> all = discovered<Backend::cuda>();
  all.insert(all.end(), discovered<Backend::opencl>().begin(), discovered<Backend::opencl>().end());
  return all;
}

std::vector<Device> devices() { return devices_of(platforms()); }

Device find_device(std::string_view id) {
  if (const auto device = look_up(std::string{id})) return *device;
  fail(ErrorKind::not_found, "there is no device '{}'.{}", id, what_there_is());
}

Device default_device() {
  if (const std::string id = environment("KERNWERK_DEVICE"); !id.empty()) {
    if (const auto device = look_up(id)) return *device;
    fail(ErrorKind::not_found, "KERNWERK_DEVICE is '{}', but there is no such device.{}", id,
         what_there_is());
  }
  const auto cuda = look_up("cuda");
  if (cuda && bundle::has_kernels_for(*cuda) && cuda->kind() == DeviceKind::discrete_gpu) return *cuda;
  if (const auto device = best(devices())) return *device;
  fail(ErrorKind::not_found, "there is no device to compute on.{}", what_there_is());
}

detail::Core::Core(const Device& device_, std::shared_ptr<backend::Context> native_)
    : device{device_},
      limits{device.properties()},
      native{std::move(native_)},
      stagers{std::make_shared<Stager>(), std::make_shared<Stager>()} {
  transfers.threads = std::clamp(std::thread::hardware_concurrency() * 3 / 4, 2U, 8U);
  transfers.pageable_copies_block = Access::state(device).native->pageable_copies_block;
  // Staging writes one buffer from several queues at once, which OpenCL leaves to the driver. NVIDIA's allows
  // it.
  if (device.kind() == DeviceKind::discrete_gpu && transfers.pageable_copies_block) {
    transfers.staged_from = 4 * transfers.chunk_bytes;
  }
}

Context detail::make_context(const Device& device, std::shared_ptr<backend::Context> native) {
  auto state = std::make_shared<ContextState>();
  state->core = std::make_shared<Core>(device, std::move(native));
  state->service = Lane::create(state->core);
  prepare_for_exit();
  return Access::make<Context>(std::move(state));
}

Context::Context(const Device& device)
    : Context{detail::make_context(device, Access::state(device).native->open())} {}

const Device& Context::device() const { return state_->core->device; }

std::size_t Context::free_memory() const { return state_->core->native->free_bytes(); }

}  // namespace kernwerk
