#include "backend/cuda/function.hpp"

#include <fmt/format.h>

#include "backend/cuda/image.hpp"

namespace kernwerk::backend::cuda {
namespace {

/// The array of pointers that cuLaunchKernel takes, on the stack for all but the longest signatures.
class Parameters {
 public:
  /// The words are pointed to, and so must never move.
  explicit Parameters(std::size_t most) { words_.reserve(most); }

  void refer_to(const void* value) { pointers_.push_back(const_cast<void*>(value)); }
  /// The devices are little-endian, so a narrower parameter reads its part of the word.
  void add(std::uint64_t word) {
    words_.push_back(word);
    refer_to(words_.end() - 1);
  }
  void** data() { return pointers_.data(); }

 private:
  fmt::basic_memory_buffer<void*, 64> pointers_;
  fmt::basic_memory_buffer<std::uint64_t, 64> words_;
};

/// Returns the bytes of dynamic shared memory.
std::size_t add_arguments(const Launch& launch, Parameters& parameters) {
  std::size_t shared_bytes = launch.shared_bytes;
  for (const LaunchArgument& argument : launch.arguments) {
    const auto* pixels = static_cast<const CudaImage*>(argument.image);
    switch (argument.kind) {
      using enum LaunchArgument::Kind;
      case value:
      case sampler:
        parameters.refer_to(argument.value());
        break;
      case memory:
        parameters.add(address_of(argument.memory, argument.word));
        break;
      case local:
        shared_bytes =
            (shared_bytes + lang::local_alignment - 1) / lang::local_alignment * lang::local_alignment;
        parameters.add(shared_bytes);
        shared_bytes += argument.bytes;
        break;
      case image:
        parameters.refer_to(&pixels->argument);
        break;
      case texture:
        parameters.add(pixels->texture(argument.word));
        break;
      case surface:
        parameters.add(pixels->argument.surface);
        break;
    }
  }
  return shared_bytes;
}

void add_bounds(const Launch& launch, Parameters& parameters) {
  for (const LaunchArgument& argument : launch.arguments) {
    using enum LaunchArgument::Kind;
    if (argument.kind == memory || argument.kind == local) parameters.add(argument.bytes);
  }
  parameters.add(address_of(launch.check_report, 0));
}

bool has_written_overlap(const Launch& launch) {
  const auto& parameters = launch.function->signature.parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const LaunchArgument& written = launch.arguments[i];
    if (!written.memory || parameters[i].read_only) continue;
    const Address start = address_of(written.memory, written.word);
    for (const LaunchArgument& other : launch.arguments) {
      if (!other.memory || &other == &written) continue;
      const Address other_start = address_of(other.memory, other.word);
      if (start < other_start + other.bytes && other_start < start + written.bytes) return true;
    }
  }
  return false;
}

/// How many blocks of the wide entry the range starts with. The ordinary entry runs the rest.
std::size_t wide_blocks(const Launch& launch) {
  using namespace lang::wide_entry;
  constexpr std::size_t least_items = 1 << 22;  // Below it, a second launch costs more than the first gains.
  if (launch.dimensions != 1 || launch.size[0] < least_items || launch.group[0] != threads ||
      launch.offset[0] >= id_limit || has_written_overlap(launch)) {
    return 0;
  }
  return std::min(launch.size[0], id_limit - launch.offset[0]) / threads / items_per_thread;
}

}  // namespace

void CudaFunction::launch(const Launch& launch, CUstream stream) const {
  Parameters parameters{2 * launch.arguments.size() + 2};
  const auto shared_bytes = static_cast<unsigned>(add_arguments(launch, parameters));

  lang::CudaLaunch range{.first_id = launch.offset,
                         .global_size = launch.size,
                         .global_offset = launch.offset,
                         .group_count = {launch.group_count(0), launch.group_count(1), launch.group_count(2)},
                         .dimensions = static_cast<std::uint32_t>(launch.dimensions)};
  if (translation) parameters.refer_to(&range);
  if (checks_bounds) add_bounds(launch, parameters);

  for (const Mirror& mirror : mirrors) {
    check(driver().cuMemcpyAsync(mirror.copy, mirror.original, mirror.bytes, stream), "copy a variable");
  }
  const auto run = [&](CUfunction entry, const std::array<unsigned, 3>& grid) {
    const auto block = [&](std::size_t d) { return static_cast<unsigned>(launch.group[d]); };
    const Result code = driver().cuLaunchKernel(entry, grid[0], grid[1], grid[2], block(0), block(1),
                                                block(2), shared_bytes, stream, parameters.data(), nullptr);
    if (code != result::success) throw_error(code, fmt::format("launch kernel '{}'", signature.name));
  };
  const std::size_t wide = wide_handle ? wide_blocks(launch) : 0;
  if (wide > 0) run(wide_handle, {static_cast<unsigned>(wide), 1, 1});
  // Only translated kernels get here with more groups than one grid holds. They count a grid's threads in 32
  // bits.
  Triple step = max_grid;
  if (translation) step[0] = std::min(step[0], UINT32_MAX / launch.group[0]);
  auto& first = range.first_group;
  for (first[2] = 0; first[2] < range.group_count[2]; first[2] += step[2]) {
    for (first[1] = 0; first[1] < range.group_count[1]; first[1] += step[1]) {
      for (first[0] = wide * lang::wide_entry::items_per_thread; first[0] < range.group_count[0];
           first[0] += step[0]) {
        std::array<unsigned, 3> grid{};
        for (std::size_t d = 0; d < 3; ++d) {
          grid[d] = static_cast<unsigned>(std::min<std::uint64_t>(range.group_count[d] - first[d], step[d]));
          const std::size_t done = first[d] * launch.group[d];
          range.first_id[d] = launch.offset[d] + done;
          range.threads[d] =
              static_cast<std::uint32_t>(std::min(grid[d] * launch.group[d], launch.size[d] - done));
        }
        run(handle, grid);
      }
    }
  }
  for (const Mirror& mirror : mirrors) {
    if (!mirror.writable) continue;
    check(driver().cuMemcpyAsync(mirror.original, mirror.copy, mirror.bytes, stream), "copy a variable");
  }
}

}  // namespace kernwerk::backend::cuda
