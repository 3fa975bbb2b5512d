#include <bit>
#include <cstring>

#include "backend/element_types.hpp"
#include "runtime/library.hpp"
#include "runtime/memory/allocation.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/queue/tracked_stream.hpp"

namespace kernwerk {
namespace detail {
namespace {

std::string amount(std::size_t bytes) {
  return fmt::format("{} bytes ({:.2f} GiB)", bytes, static_cast<double>(bytes) / (1 << 30));
}

}  // namespace

Memory::~Memory() {
  if (pool) pool->give_back(pooled_bytes, std::move(native));
}

std::size_t bytes_of(std::size_t count, const ElementType& element) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element.size, &bytes) || bytes > PTRDIFF_MAX) {
    fail(ErrorKind::out_of_memory, "{} elements of {} bytes are more than any memory holds", count,
         element.size);
  }
  return bytes;
}

void allocate_or_throw(OpenDevice& open_device, std::size_t bytes, bool on_host,
                       const std::function<bool()>& allocate) {
  for (const auto& stream : TrackedStream::all(&open_device)) stream->poll();
  if (allocate()) return;
  Pool::trim_all(open_device.device);
  if (allocate()) return;

  const std::string& id = open_device.device.id();
  if (on_host)
    fail(ErrorKind::out_of_memory, "out of memory: the host cannot pin {} for {}", amount(bytes), id);
  const std::size_t limit = open_device.limits.max_allocation_bytes;
  if (open_device.device.kind() == DeviceKind::cpu &&
      bytes <= std::min(limit, open_device.native->free_bytes())) {
    fail(ErrorKind::out_of_memory,
         "out of memory on {}: asked for {}, which the system refuses this process; see ulimit -v", id,
         amount(bytes));
  }
  fail(ErrorKind::out_of_memory, "out of memory on {}: asked for {}, and {} are free{}", id, amount(bytes),
       amount(open_device.native->free_bytes()),
       bytes > limit && limit < open_device.limits.memory_bytes ? "; one allocation may have " + amount(limit)
                                                                : "");
}

std::shared_ptr<backend::Memory> allocate_block(OpenDevice& open_device, MemoryKind kind, std::size_t bytes,
                                                std::byte* host) {
  std::shared_ptr<backend::Memory> block;
  if (bytes == 0) return block;
  allocate_or_throw(open_device, bytes, kind == MemoryKind::pinned || kind == MemoryKind::registered,
                    [&] { return (block = open_device.native->allocate(kind, bytes, host)) != nullptr; });
  block->bytes = bytes;
  return block;
}

Region allocate(const Context& context, MemoryKind kind, const ElementType& element, std::size_t count,
                bool zeroed, const void* source) {
  const std::shared_ptr<OpenDevice>& open_device = open_device_of(context);
  const std::size_t bytes = bytes_of(count, element);
  if (kind == MemoryKind::constant && bytes > open_device->limits.constant_memory_bytes) {
    fail(ErrorKind::out_of_memory, "asked for {} bytes of constant memory, but {} has {}", bytes,
         open_device->device.id(), open_device->limits.constant_memory_bytes);
  }
  Region region{std::make_shared<Memory>(open_device, allocate_block(*open_device, kind, bytes)), 0, bytes,
                element};
  region.memory->constant = kind == MemoryKind::constant;
  if (bytes == 0) return region;

  if (std::byte* host = region.host()) {
    if (source) std::memcpy(host, source, bytes);
    if (zeroed) std::memset(host, 0, bytes);
  } else if (source) {
    const Place from{.host = const_cast<void*>(source), .host_bytes = bytes, .element = element};
    transfer(service_queue(context), from, place(region), {}, true);
  } else if (zeroed) {
    const Queue queue = service_queue(context);
    queue.fill(Buffer<std::byte>{region.as(element_type<std::byte>)}, std::byte{});
    queue.finish();
  }
  return region;
}

Region temporary(const Queue& queue, const ElementType& element, std::size_t count) {
  const QueueState& state = Access::state(queue);
  const std::size_t bytes = bytes_of(count, element);
  return {
      bytes > 0 ? state.pool->take(bytes) : std::make_shared<Memory>(open_device_of(state.context), nullptr),
      0, bytes, element};
}

Region Region::view(std::size_t first, std::size_t count) const {
  const std::size_t size = bytes / element.size;
  if (first > size || count > size - first) {
    fail(ErrorKind::invalid_argument, "a view of {} elements from {} does not fit in a buffer of {}", count,
         first, size);
  }
  return {memory, offset + first * element.size, count * element.size, element};
}

Region Region::as(const ElementType& other) const {
  if (bytes % other.size != 0) {
    fail(ErrorKind::invalid_argument, "{} bytes are no whole number of {}", bytes, backend::name_of(other));
  }
  return {memory, offset, bytes, other};
}

std::byte* Region::host() const {
  return memory && memory->native && memory->native->host ? memory->native->host + offset : nullptr;
}

}  // namespace detail

void detail::require_context(const Queue& queue, const detail::Region& region, std::string_view what) {
  if (region.memory && region.memory->open_device != detail::open_device_of(queue.context())) {
    fail(ErrorKind::invalid_argument, "{} belongs to another context", what);
  }
}

bool detail::overlap(const detail::Region& a, const detail::Region& b) {
  return backend::overlap(location_of(a), a.bytes, location_of(b), b.bytes);
}

backend::Location location_of(const detail::Region& region) {
  if (!region.memory || !region.memory->native) return {};
  return region.memory->native->location() + region.offset;
}

std::size_t alignment_of(const detail::Region& region) {
  const std::size_t base = region.memory && region.memory->native ? region.memory->native->alignment : 128;
  return std::size_t{1} << std::countr_zero(region.offset | base);
}

}  // namespace kernwerk
