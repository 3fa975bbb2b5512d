#include <bit>
#include <cstring>

#include "backend/element_types.hpp"
#include "runtime/library.hpp"
#include "runtime/queue/tracked_stream.hpp"

namespace kernwerk::detail {
namespace {

/// The pattern is a kernel's argument, and OpenCL promises 1024 bytes for all of those.
constexpr std::size_t max_element_bytes = 512;

/// 1, 2 or 4 if the value's bytes repeat with that period; otherwise 0.
std::size_t period_of(const std::byte* value, std::size_t size) {
  for (const std::size_t period : {1U, 2U, 4U}) {
    if (size % period == 0 && std::memcmp(value, value + period, size - period) == 0) return period;
  }
  return 0;
}

Event fill_on_host(TrackedStream& stream, const Region& region, const std::byte* value,
                   const CommandOptions& options) {
  return stream.submit(options.after, {TraceKind::host_call, "fill", region.bytes},
                       [&](const TrackedStream::Command& command) {
                         command.use(region);
                         command.call([host = region.host(), bytes = region.bytes,
                                       pattern = std::vector(value, value + region.element.size)] {
                           for (std::size_t i = 0; i < bytes; i += pattern.size())
                             std::memcpy(host + i, pattern.data(), pattern.size());
                         });
                       });
}

Event fill_by_kernel(const Queue& queue, const Region& region, const void* value,
                     const CommandOptions& options) {
  const std::size_t size = region.element.size;
  if (size > max_element_bytes) {
    fail(ErrorKind::unsupported, "fill takes elements of up to {} bytes, not {}", max_element_bytes, size);
  }
  constexpr std::array words{element_type<std::uint8_t>, element_type<std::uint16_t>,
                             element_type<std::uint32_t>, element_type<std::uint64_t>};
  const ElementType word =
      words[static_cast<std::size_t>(std::countr_zero(size | alignment_of(region) | 8U))];
  const Kernel kernel = library_kernel(queue.context(), KernelKey{"fill", word.size, size}, [&] {
    const Defines defines{{"WORD", backend::name_of(word)}, {"WORDS", std::to_string(size / word.size)}};
    return KernelSource{.file = "runtime/transfer/fill.cl", .name = "fill", .options = {defines}};
  });
  // The kernel may not write to constant memory, but a copy may.
  const Region target =
      region.memory->constant ? temporary(queue, word, region.bytes / word.size) : region.as(word);
  return as_one_command(queue, options.after, [&](const Queue& part) {
    const std::array arguments{argument(target), Argument{Argument::Kind::value, value, {.size = size}}};
    launch(part, kernel, Range{region.bytes / word.size}, {}, arguments);
    if (region.memory->constant) part.copy(target, region.as(word));
  });
}

}  // namespace

Event fill(const Queue& queue, const Region& region, const void* value, const CommandOptions& options) {
  const Queue& part = in_order(queue, options.after);
  TrackedStream& stream = stream_of(part);
  if (const char* problem = stream.admit(region))
    fail(ErrorKind::invalid_argument, "the buffer to fill {}", problem);
  if (region.bytes == 0) return stream.marker(options.after);

  const auto* bytes = static_cast<const std::byte*>(value);
  const backend::Memory& memory = *region.memory->native;
  if (memory.on_host) return fill_on_host(stream, region, bytes, options);
  const std::size_t period = period_of(bytes, region.element.size);
  if (period == 0 || alignment_of(region) < period) return fill_by_kernel(part, region, value, options);

  // Drivers fill words faster than bytes.
  const std::size_t width = region.bytes % 4 == 0 && alignment_of(region) >= 4 ? 4 : period;
  std::array<std::byte, 4> pattern{};
  for (std::size_t i = 0; i < pattern.size(); ++i) pattern[i] = bytes[i % period];
  if (region.offset + region.bytes > stream.open_device()->capabilities.fill_reach)
    return fill_by_kernel(part, region.as({.size = width}), pattern.data(), options);
  return stream.submit(options.after, {TraceKind::device_copy, "fill", region.bytes},
                       [&](const TrackedStream::Command& command) {
                         command.use(region);
                         command.stream().fill(memory, region.offset, region.bytes,
                                               std::bit_cast<std::uint32_t>(pattern), width);
                       });
}

}  // namespace kernwerk::detail
