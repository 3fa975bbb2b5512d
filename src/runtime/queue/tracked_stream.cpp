#include "runtime/queue/tracked_stream.hpp"

#include <set>

#include <fmt/format.h>

#include "support/fork.hpp"

namespace kernwerk::detail {
namespace {

struct StreamRegistry {
  std::mutex mutex;
  std::vector<std::pair<const OpenDevice*, std::weak_ptr<TrackedStream>>> streams;
};

StreamRegistry& stream_registry() {
  static auto* const instance = new StreamRegistry;  // Used at exit.
  return *instance;
}

}  // namespace

std::shared_ptr<TrackedStream> TrackedStream::create(const std::shared_ptr<OpenDevice>& open_device,
                                                     bool timed) {
  timed |= tracing();
  return create(open_device, open_device->native->create_stream(timed), timed ? Mode::timed : Mode::plain);
}

std::shared_ptr<TrackedStream> TrackedStream::create(std::shared_ptr<OpenDevice> open_device,
                                                     std::unique_ptr<backend::Stream> native, Mode mode) {
  refuse_forked_child();
  auto stream = make_parent_owned<TrackedStream>(std::move(open_device), std::move(native), mode);
  if (mode == Mode::recording) return stream;
  const std::lock_guard lock{stream_registry().mutex};
  std::erase_if(stream_registry().streams, [](const auto& entry) { return entry.second.expired(); });
  stream_registry().streams.emplace_back(stream->open_device_.get(), stream);
  return stream;
}

std::vector<std::shared_ptr<TrackedStream>> TrackedStream::all(const OpenDevice* open_device) {
  refuse_forked_child();
  std::vector<std::shared_ptr<TrackedStream>> streams;
  const std::lock_guard lock{stream_registry().mutex};
  for (const auto& [owner, entry] : stream_registry().streams) {
    if (open_device && owner != open_device) continue;
    if (auto stream = entry.lock()) streams.push_back(std::move(stream));
  }
  return streams;
}

TrackedStream::TrackedStream(std::shared_ptr<OpenDevice> open_device, std::unique_ptr<backend::Stream> native,
                             Mode mode)
    : open_device_{std::move(open_device)}, native_{std::move(native)}, mode_{mode} {
  static std::atomic<std::uint64_t> count;
  id_ = ++count;
  if (timed() && tracing()) track_.emplace(open_device_->device, id_, *native_);
}

TrackedStream::~TrackedStream() { drain(); }

TrackedStream::Recorded TrackedStream::recorded() const {
  const std::lock_guard lock{mutex_};
  Recorded recorded{recorded_regions_};
  std::set<std::string> names;
  for (const Held& held : held_) {
    if (held.kernel) names.insert(*held.kernel);
  }
  recorded.kernels = fmt::format("{}", fmt::join(names, "' or '"));
  return recorded;
}

}  // namespace kernwerk::detail
