// CUB and cuRAND, on the workload's own memory: both they and kernwerk use the device's primary context.

#include <cuda_runtime_api.h>
#include <curand.h>

#include "cub.hpp"
#include "peers.hpp"
#include "support/fail.hpp"

namespace kernwerk::arrays {
namespace {

void check(int status) {
  if (status != 0) fail(ErrorKind::driver, "CUB, cuRAND or the CUDA runtime failed with status {}", status);
}

void finish() { check(cudaDeviceSynchronize()); }

template <class T = std::uint32_t>
T* address_of(const Queue& queue, const Buffer<std::uint32_t>& buffer) {
  const Kernel kernel = library_kernel(
      queue.context(),
      {.text = "kernel void address(global uint* data, global ulong* out) { *out = (ulong)data; }",
       .name = "address"});
  const Buffer<std::uint64_t> address{queue.context(), 1};
  queue.launch(kernel, Range{1}, buffer, address);
  return reinterpret_cast<T*>(queue.read(address)[0]);
}

Contender curand(const Workload& work) {
  curandGenerator_t created = nullptr;
  check(curandCreateGenerator(&created, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  const std::shared_ptr<curandGenerator_st> generator{created, curandDestroyGenerator};
  const auto start = [&work, generator, output = address_of<float>(work.queue, work.output)] {
    check(work.task == Task::uniform ? curandGenerateUniform(generator.get(), output, work.count)
                                     : curandGenerateNormal(generator.get(), output, work.count, 0, 1));
  };
  return {"cuRAND", {start, finish}};
}

Contender cub(const Workload& work) {
  const Queue& queue = work.queue;
  const bool sorts = work.task == Task::sort_keys || work.task == Task::sort_pairs;
  const Buffer<std::uint32_t> spare{queue.context(), sorts ? work.count + work.values.size() : 0,
                                    uninitialized};
  std::uint32_t* const input = address_of(queue, work.input);
  std::uint32_t* const output = address_of(queue, work.output);
  const auto call = [&work, input, output, spare, values = address_of(queue, work.values),
                     other = address_of(queue, spare)](void* workspace, std::size_t bytes) {
    const int count = static_cast<int>(work.count);
    if (work.task == Task::sum) {
      check(cub_sum(workspace, bytes, reinterpret_cast<float*>(input), reinterpret_cast<float*>(output),
                    count));
    } else {
      check(work.task == Task::scan ? cub_scan(workspace, bytes, input, output, count)
                                    : cub_sort(workspace, bytes, output, values, other, count));
    }
    return bytes;
  };
  const std::size_t bytes = call(nullptr, 0);
  const Buffer<std::uint32_t> workspace{queue.context(), bytes / 4 + 1};
  std::function<void()> restore;
  if (sorts)
    restore = [=, &work] { check(cudaMemcpyAsync(output, input, 4 * work.count, cudaMemcpyDeviceToDevice)); };
  const auto start = [call, restore, bytes, workspace, address = address_of(queue, workspace)] {
    if (restore) restore();
    call(address, bytes);
  };
  return {"CUB", {start, finish}, restore};
}

}  // namespace

std::optional<Contender> cuda_peer(const Workload& work) {
  if (work.task == Task::copy || work.task == Task::expression) return std::nullopt;
  check(cudaSetDevice(std::stoi(work.queue.context().device().id().substr(sizeof "cuda"))));
  return work.task == Task::uniform || work.task == Task::normal ? curand(work) : cub(work);
}

}  // namespace kernwerk::arrays
