#include <new>

#include "runtime/queue/tracked_stream.hpp"
#include "support/fork.hpp"

namespace kernwerk::detail {

struct MappingState {
  enum class Way { nothing, host_buffer, in_place, copy };

  MappingState(const Queue& queue_, Region region_, MapMode mode_)
      : queue{queue_}, region{std::move(region_)}, mode{mode_} {}
  MappingState(const MappingState&) = delete;
  MappingState& operator=(const MappingState&) = delete;

  ~MappingState() {
    if (in_forked_child) return;
    try {
      unmap(*this);
    } catch (...) {
      stream_of(queue).faults()->keep(std::current_exception());
    }
    if (owns_host) ::operator delete(host, alignment);
  }

  Place copy() const { return {.host = host, .host_bytes = region.bytes, .element = region.element}; }

  static constexpr std::align_val_t alignment{128};

  Queue queue;
  Region region;
  MapMode mode;
  Way way = Way::nothing;
  std::byte* host = nullptr;
  bool owns_host = false;
};

std::pair<std::shared_ptr<MappingState>, void*> map(const Queue& queue, const Region& region, MapMode mode,
                                                    const CommandOptions& options) {
  using Way = MappingState::Way;
  const Queue& part = in_order(queue, options.after);
  TrackedStream& stream = stream_of(part);
  if (const char* problem = stream.admit(region))
    fail(ErrorKind::invalid_argument, "the buffer to map {}", problem);
  stream.marker(options.after);
  stream.finish();
  const auto state = std::make_shared<MappingState>(part, region, mode);
  if (region.bytes == 0) return {state, nullptr};

  Way way = Way::host_buffer;
  state->host = region.host();
  if (!state->host && stream.open_device()->transfers.maps_in_place) {
    way = Way::in_place;
    stream.submit({}, {}, [&](const TrackedStream::Command& command) {
      state->host = command.stream().map(*region.memory->native, region.offset, region.bytes);
    });
  }
  if (!state->host) {
    way = Way::copy;
    state->host =
        static_cast<std::byte*>(::operator new(region.bytes, MappingState::alignment, std::nothrow));
    if (!state->host) fail(ErrorKind::out_of_memory, "the host has no room to map {} bytes", region.bytes);
    state->owns_host = true;
    if (mode != MapMode::write) transfer(part, place(region), state->copy(), {}, true);
  }
  state->way = way;
  region.memory->is_mapped = true;
  return {state, state->host};
}

void unmap(MappingState& mapping) {
  refuse_forked_child();
  using Way = MappingState::Way;
  const Way way = std::exchange(mapping.way, Way::nothing);
  if (way == Way::nothing) return;
  mapping.region.memory->is_mapped = false;
  if (way == Way::in_place) {
    stream_of(mapping.queue).submit({}, {}, [&](const TrackedStream::Command& command) {
      command.stream().unmap(*mapping.region.memory->native, mapping.host);
    });
    mapping.queue.finish();
  } else if (way == Way::copy && mapping.mode != MapMode::read) {
    transfer(mapping.queue, mapping.copy(), place(mapping.region), {}, true);
  }
}

}  // namespace kernwerk::detail
