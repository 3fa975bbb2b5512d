#include "batch.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

namespace kernwerk::ct {
namespace {

constexpr std::size_t max_chunk_pixels = 1 << 21;
constexpr std::size_t least_chunks = 64;  // So that devices of any speeds finish together.

/// A device's projector, which the first of its workers makes. The last device to do so frees the volume.
class DeviceProjector {
 public:
  DeviceProjector(const Device& device, std::shared_ptr<const Volume> volume, const ProjectorOptions& options)
      : context_{device}, volume_{std::move(volume)}, options_{options} {}

  const Context& context() const { return context_; }

  tools::Bytes project(const Queue& queue, std::span<const Projection> projections) {
    const auto [width, height] = projections[0].pixels;
    const Buffer<float> images = queue.temporary<float>(projections.size() * width * height);
    projector(queue).project(queue, projections, images);
    return queue.read(images.as<std::byte>());
  }

 private:
  Projector projector(const Queue& queue) {
    const std::lock_guard lock{mutex_};
    if (!projector_) projector_.emplace(queue, *volume_, options_);
    volume_.reset();
    return *projector_;
  }

  Context context_;
  std::shared_ptr<const Volume> volume_;
  ProjectorOptions options_;
  std::mutex mutex_;
  std::optional<Projector> projector_;
};

}  // namespace

std::vector<tools::Contribution> project_batch(const tools::Agreement& agreement,
                                               const std::vector<Device>& devices, Volume volume,
                                               const ProjectorOptions& options,
                                               std::span<const Projection> projections,
                                               const std::function<void(std::span<const float>)>& write) {
  const std::size_t count = projections.size(), each = projections[0].pixels[0] * projections[0].pixels[1];
  const std::size_t chunk = std::max<std::size_t>(1, std::min(max_chunk_pixels / each, count / least_chunks));
  auto shared = std::make_shared<const Volume>(std::move(volume));
  std::vector<tools::Worker> workers;
  for (const Device& device : devices) {
    const auto projector = std::make_shared<DeviceProjector>(device, shared, options);
    // On a GPU, one worker's images come down while the other's are traced.
    const std::size_t queues = device.kind() == DeviceKind::cpu || count == 1 ? 1 : 2;
    for (std::size_t i = 0; i < queues; ++i) {
      workers.push_back({device.id(), [=, queue = Queue{projector->context()}](std::size_t n) {
                           return projector->project(
                               queue, projections.subspan(n * chunk, std::min(chunk, count - n * chunk)));
                         }});
    }
  }
  shared.reset();
  return tools::share(agreement, (count - 1) / chunk + 1, workers,
                      [&](std::size_t, const tools::Bytes& images) {
                        write({reinterpret_cast<const float*>(images.data()), images.size() / sizeof(float)});
                      });
}

}  // namespace kernwerk::ct
