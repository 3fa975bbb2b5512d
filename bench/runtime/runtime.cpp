// The runtime beside the driver's own calls: bench_runtime [launch] [add] [transfer] [pipeline] [replay]
// [pool]. KERNWERK_DEVICE chooses the device.

#include <algorithm>
#include <cstdio>
#include <map>
#include <thread>

#include <kernwerk/kernwerk.hpp>
#include <kernwerk/native.hpp>

#include "backend/cuda/function.hpp"
#include "backend/opencl/api.hpp"
#include "measure/timing.hpp"
#include "runtime/state.hpp"

namespace kw = kernwerk;
namespace cuda = kw::backend::cuda;
namespace opencl = kw::backend::opencl;

namespace {

constexpr const char* kernels = R"(
kernel void empty(global float* a, global float* b, float c) {}
kernel void add(global const float* a, global const float* b, global float* c) {
  const size_t i = get_global_id(0);
  c[i] = a[i] + b[i];
}
kernel void count(global const float* in, global float* out, int rounds, float one) {
  float steps = 0;
  for (int i = 0; i < rounds; ++i) steps = steps * one + 1;
  out[get_global_id(0)] = in[get_global_id(0)] + steps;
})";

void require(bool right, std::string_view what) {
  if (!right) kw::fail(kw::ErrorKind::fault, "wrong result: {}", what);
}

std::vector<float> random_floats(std::size_t count, std::uint32_t state) {
  std::vector<float> values(count);
  for (float& value : values)
    value = static_cast<float>((state = state * 1664525 + 1013904223) >> 8) * 0x1p-24F;
  return values;
}

class Bench {
 public:
  void launch() const {
    const kw::Buffer<float> a{context_, 1};
    const kw::Kernel empty = program_.kernel("empty");
    const auto seconds = time({[&] { queue_.launch(empty, kw::Range{1}, a, a, 1.F); }, raw_launch(a)}, 15);
    fmt::print("empty launch: {:.2f} us; the driver's call {:.2f} us; {:.2f}x, {:+.2f} us\n",
               seconds[0] * 1e6, seconds[1] * 1e6, seconds[0] / seconds[1], (seconds[0] - seconds[1]) * 1e6);
  }

  void add() const {
    const std::size_t prime = large_ - (on_gpu() ? 57 : 5);
    const std::vector<float> x = random_floats(large_, 1);
    const std::vector<float> y = random_floats(large_, 2);
    const kw::Buffer<float> a{context_, x};
    const kw::Buffer<float> b{context_, y};
    const kw::Buffer<float> c{context_, large_};
    const kw::Kernel kernel = program_.kernel("add");
    const auto seconds =
        time({[&] { queue_.copy(a, c); }, [&] { queue_.launch(kernel, kw::Range{large_}, a, b, c); },
              [&] { queue_.launch(kernel, kw::Range{prime}, a, b, c); }});
    const std::vector<float> sums = queue_.read(c);
    for (std::size_t i = 0; i < large_; ++i) require(sums[i] == x[i] + y[i], "vector addition");
    const double copy = 2 * gigabytes() / seconds[0];
    const double round = 3 * gigabytes() / seconds[1];
    fmt::print(
        "vector addition of {} floats: {:.1f} GB/s; copy {:.1f} GB/s; {:.2f}x. A prime size takes {:.3f}x "
        "the time\n",
        large_, round, copy, round / copy, seconds[2] / seconds[1]);
  }

  void transfer() const {
    const std::vector<float> original = random_floats(large_, 3);
    std::vector<float> pageable = original;
    const kw::PinnedBuffer<float> pinned{context_, original};
    const kw::Buffer<float> buffer{context_, large_};
    for (const bool upload : {true, false}) {
      const auto ours = [&](std::span<float> host) {
        upload ? queue_.write(buffer, host) : queue_.read(buffer, host);
      };
      if (!upload) std::ranges::fill(pageable, 0);
      ours(pageable);
      require(pageable == original, "transfer");
      const auto seconds = time({[&] { ours(pageable); }, [&] { raw_copy(buffer, pageable.data(), upload); },
                                 [&] { ours(pinned); }, [&] { raw_copy(buffer, pinned.data(), upload); }},
                                3);
      const char* name = upload ? "upload" : "download";
      fmt::print(
          "pageable {}: {:.1f} GB/s; the driver's {:.1f} GB/s; {:.2f}x, {:.2f}x the driver's pinned rate\n",
          name, gigabytes() / seconds[0], gigabytes() / seconds[1], seconds[1] / seconds[0],
          seconds[3] / seconds[0]);
      fmt::print("pinned {}: {:.1f} GB/s; the driver's {:.1f} GB/s; {:.3f}x\n", name,
                 gigabytes() / seconds[2], gigabytes() / seconds[3], seconds[3] / seconds[2]);
    }
    require(std::ranges::equal(pinned, original), "pinned transfer");
  }

  void pipeline() const {
    std::vector<float> pageable_in = random_floats(large_, 4);
    std::vector<float> pageable_out(large_);
    const kw::PinnedBuffer<float> pinned_in{context_, pageable_in};
    const kw::PinnedBuffer<float> pinned_out{context_, large_};
    pipeline("pinned", pinned_in, pinned_out);
    pipeline("pageable", pageable_in, pageable_out);
  }

  void replay() const {
    const kw::Buffer<float> x{context_, 256};
    const kw::Buffer<float> ones{context_, std::vector(256, 1.F)};
    const kw::Kernel kernel = program_.kernel("add");
    const auto hundred = [&](const kw::Queue& queue) {
      for (int i = 0; i < 100; ++i) queue.launch(kernel, kw::Range{256}, x, ones, x);
    };
    const kw::Recording recording = queue_.record(hundred);
    queue_.replay(recording);
    require(queue_.read(x) == std::vector(256, 100.F), "replay");
    const auto seconds = time({[&] { queue_.replay(recording); }, [&] { hundred(queue_); }}, 9);
    fmt::print("100 small launches: replayed {:.0f} us; launched {:.0f} us; {:.2f}x\n", seconds[0] * 1e6,
               seconds[1] * 1e6, seconds[1] / seconds[0]);
  }

  void pool() const {
    const auto seconds = time({[&] { queue_.temporary<float>(1 << 20); },
                               [&] {
                                 const kw::Buffer<float> plain{context_, 1 << 20, kw::uninitialized};
                               }});
    fmt::print("allocating and freeing 4 MiB: pooled {:.2f} us; plain {:.1f} us\n", seconds[0] * 1e6,
               seconds[1] * 1e6);
  }

  const kw::Device& device() const { return context_.device(); }

 private:
  bool on_gpu() const { return device().kind() != kw::DeviceKind::cpu; }
  bool on_cuda() const { return device().backend() == kw::Backend::cuda; }
  double gigabytes() const { return static_cast<double>(large_ * sizeof(float)) * 1e-9; }

  std::vector<double> time(const std::vector<std::function<void()>>& calls, int rounds = 5) const {
    std::vector<kw::Timed> contenders;
    contenders.reserve(calls.size());
    for (const auto& call : calls) contenders.push_back({call, [this] { queue_.finish(); }});
    return kw::median_seconds(contenders, rounds);
  }

  /// The kernel is made to take as long as the mean of the two transfers.
  void pipeline(std::string_view memory, std::span<float> in, std::span<float> out) const {
    const kw::Buffer<float> a{context_, large_};
    const kw::Buffer<float> b{context_, large_};
    const kw::Kernel count = program_.kernel("count");
    int rounds = on_gpu() ? 2000 : 8;
    const auto work = [&](const kw::Queue& queue, const kw::Buffer<float>& from, const kw::Buffer<float>& to,
                          std::size_t) { queue.launch(count, kw::Range{from.size()}, from, to, rounds, 1); };
    const auto upload = [&] { queue_.write(a, in); };
    const auto compute = [&] { work(queue_, a, b, 0); };
    const auto download = [&] { queue_.read(b, out); };
    std::vector<double> seconds = time({upload, compute, download}, 1);
    rounds = std::max(static_cast<int>(rounds * (seconds[0] + seconds[2]) / 2 / seconds[1]), 1);

    std::ranges::fill(out, 0);
    kw::pipeline(context_, in, out, work);
    for (std::size_t i = 0; i < large_; ++i)
      require(out[i] == in[i] + static_cast<float>(rounds), "pipeline");
    const kw::Queue second{context_};
    const auto both_ways = [&] {
      const std::jthread other{[&] { second.read(b, out); }};
      upload();
    };
    seconds = time({upload, compute, download, [&] { kw::pipeline(context_, in, out, work); }, both_ways});
    fmt::print("upload and download at once, {}: {:.1f} ms\n", memory, seconds[4] * 1e3);
    fmt::print("pipeline, {}: {:.1f} ms; the stages in turn {:.1f} + {:.1f} + {:.1f} ms; {:.2f}x\n", memory,
               seconds[3] * 1e3, seconds[0] * 1e3, seconds[1] * 1e3, seconds[2] * 1e3,
               (seconds[0] + seconds[1] + seconds[2]) / seconds[3]);
  }

  /// An untranslated kernel of the same parameters, through the driver alone.
  std::function<void()> raw_launch(const kw::Buffer<float>& buffer) const {
    if (on_cuda()) {
      const kw::Kernel kernel =
          kw::Program::from_source(context_, "__global__ void empty(float*, float*, float) {}",
                                   {.language = kw::Language::cuda})
              .kernel("empty");
      const auto& function =
          static_cast<const cuda::CudaFunction&>(*kw::detail::Access::state(kernel).function);
      return [kernel, handle = function.handle, stream = kw::native::cuda_stream(queue_),
              pointer = kw::native::cuda_pointer(buffer), launch = cuda::driver().cuLaunchKernel]() mutable {
        float value = 1;
        std::array<void*, 3> arguments{&pointer, &pointer, &value};
        cuda::check(launch(handle, 1, 1, 1, 1, 1, 1, 0, stream, arguments.data(), nullptr), "launch");
      };
    }
    const opencl::Api& cl = opencl::api();
    const char* text = kernels;
    const opencl::OwnedProgram program{opencl::create(
        "build", cl.clCreateProgramWithSource, kw::native::opencl_context(context_), 1U, &text, nullptr)};
    opencl::check(cl.clBuildProgram(program.get(), 0, nullptr, "", nullptr, nullptr), "build");
    const std::shared_ptr<_cl_kernel> kernel{
        opencl::OwnedKernel{opencl::create("build", cl.clCreateKernel, program.get(), "empty")}};
    return [&cl, kernel, queue = kw::native::opencl_queue(queue_),
            memory = kw::native::opencl_buffer(buffer).memory] {
      const float value = 1;
      const std::size_t one = 1;
      cl.clSetKernelArg(kernel.get(), 0, sizeof(void*), &memory);
      cl.clSetKernelArg(kernel.get(), 1, sizeof(void*), &memory);
      cl.clSetKernelArg(kernel.get(), 2, sizeof value, &value);
      opencl::check(
          cl.clEnqueueNDRangeKernel(queue, kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr),
          "launch");
      cl.clFlush(queue);
    };
  }

  /// On CUDA, the call that cudaMemcpy makes.
  void raw_copy(const kw::Buffer<float>& buffer, float* host, bool upload) const {
    const std::size_t bytes = buffer.size() * sizeof(float);
    if (on_cuda()) {
      const auto copy = cuda::driver().library.required<int(void*, void*, std::size_t)>("cuMemcpy");
      float* device = kw::native::cuda_pointer(buffer);
      cuda::check(upload ? copy(device, host, bytes) : copy(host, device, bytes), "copy");
      cuda::check(cuda::driver().cuStreamSynchronize(nullptr), "copy");
      return;
    }
    cl_command_queue queue = kw::native::opencl_queue(queue_);
    cl_mem memory = kw::native::opencl_buffer(buffer).memory;
    opencl::check(
        upload
            ? opencl::api().clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, bytes, host, 0, nullptr, nullptr)
            : opencl::api().clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, bytes, host, 0, nullptr, nullptr),
        "copy");
  }

  kw::Context context_{kw::default_device()};
  kw::Queue queue_{context_};
  kw::Program program_ = kw::Program::from_source(context_, kernels);
  std::size_t large_ = std::size_t{1} << (on_gpu() ? 28 : 26);
  // The driver's calls need the context current, as it is in a program that mixes them with ours.
  std::unique_ptr<cuda::Current> current_ =
      on_cuda() ? std::make_unique<cuda::Current>(
                      static_cast<cuda::CudaContext&>(*kw::detail::open_device_of(context_)->native))
                : nullptr;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (Bench::*)() const> parts{
      {"launch", &Bench::launch}, {"add", &Bench::add},       {"transfer", &Bench::transfer},
      {"pool", &Bench::pool},     {"replay", &Bench::replay}, {"pipeline", &Bench::pipeline}};
  std::vector<std::string> names{argv + 1, argv + argc};
  if (names.empty()) names = {"launch", "add", "transfer", "pipeline", "replay", "pool"};
  const Bench bench;
  fmt::print("{}: {}\n", bench.device().id(), bench.device().name());
  for (const std::string& name : names) {
    if (!parts.contains(name)) kw::fail(kw::ErrorKind::not_found, "there is no benchmark '{}'", name);
    (bench.*parts.at(name))();
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
