#include "group/chunk_memory.hpp"

#include <algorithm>
#include <bit>

namespace kernwerk::detail {
namespace {

constexpr ElementType byte_type = element_type<std::byte>;
/// Parts keep their offset in the array modulo this, so that every type stays aligned.
constexpr std::size_t widest_type = 128;

Place on_host(std::span<std::byte> bytes) {
  return {.host = bytes.data(), .host_bytes = bytes.size(), .element = byte_type};
}

bool is_aligned(const HostPart& part) {
  const std::size_t alignment = std::size_t{1} << std::countr_zero(part.element.size | widest_type);
  return reinterpret_cast<std::uintptr_t>(part.array.data()) % alignment == 0;
}

}  // namespace

Region ChunkMemory::place(const HostPart& part, ReusedBlock* reused) {
  const auto offset_of = [&](std::span<std::byte> bytes) {
    return static_cast<std::size_t>(bytes.data() - part.array.data());
  };
  const std::size_t base = offset_of(part.touched) / widest_type * widest_type;
  const std::size_t end = offset_of(part.touched) + part.touched.size();
  // The offset wraps round, and so does the address that the kernel computes from it.
  const auto as_whole_array = [&](const Region& block) {
    return Region{block.memory, 0 - base, end, part.element};
  };

  if (queue_.context().device().kind() == DeviceKind::cpu && end > base && is_aligned(part)) {
    const Region in_place =
        register_memory(queue_.context(), byte_type, part.array.data() + base, end - base, nullptr);
    if (in_place.memory->native->bindable) return as_whole_array(in_place);
  }

  if (reused && !reused->memory.memory) {
    const std::size_t room = std::min(reused->most_touched + widest_type, part.array.size());
    reused->memory = temporary(queue_, byte_type, room);
  }
  const Region block = reused ? reused->memory : temporary(queue_, byte_type, end - base);
  const auto on_device = [&](std::span<std::byte> bytes) {
    return block.view(offset_of(bytes) - base, bytes.size());
  };
  if (part.needs_upload) copy(on_host(part.touched), detail::place(on_device(part.touched)));
  if (!part.written.empty()) bring_back(on_device(part.written), part.written);
  return as_whole_array(block);
}

void ChunkMemory::bring_back(const Region& from, std::span<std::byte> to) {
  downloads_.emplace_back(from.as(byte_type), to);
}

ChunkSeconds ChunkMemory::complete(const Event& kernel) {
  seconds_.kernel = kernel.seconds();
  queue_.finish();
  for (const auto& [from, to] : downloads_) copy(detail::place(from), on_host(to));
  return seconds_;
}

void ChunkMemory::copy(const Place& from, const Place& to) {
  seconds_.transfers += transfer(queue_, from, to, {}, true).seconds();
}

}  // namespace kernwerk::detail
