#define VKFFT_BACKEND 3
#define CL_TARGET_OPENCL_VERSION 120
#include <vkFFT.h>

#include <kernwerk/native.hpp>

#include "peers.hpp"
#include "support/fail.hpp"

namespace kernwerk::fft_bench {
namespace {

void check(VkFFTResult status) {
  if (status != VKFFT_SUCCESS)
    fail(ErrorKind::driver, "VkFFT failed with status {}", static_cast<int>(status));
}

/// VkFFT keeps pointers to all of these.
struct Application {
  VkFFTApplication plan{};
  cl_platform_id platform{};
  cl_device_id device{};
  cl_context context{};
  cl_command_queue queue{};
  cl_mem in{}, out{};
  std::uint64_t bytes = 0;

  ~Application() { deleteVkFFT(&plan); }
};

}  // namespace

Contender vkfft(const Job& job) {
  const Points out{job.queue.context(), job.in.size()};
  const auto own = std::make_shared<Application>();
  own->context = native::opencl_context(job.queue.context());
  own->queue = native::opencl_queue(job.queue);
  clGetCommandQueueInfo(own->queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &own->device, nullptr);
  clGetDeviceInfo(own->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &own->platform, nullptr);
  own->in = native::opencl_buffer(job.in).memory;
  own->out = native::opencl_buffer(out).memory;
  own->bytes = out.size() * sizeof(std::complex<float>);

  VkFFTConfiguration configuration{};
  configuration.FFTdim = job.shape.size();
  std::copy(job.shape.rbegin(), job.shape.rend(), configuration.size);
  configuration.numberBatches = static_cast<std::uint64_t>(job.batch);
  configuration.platform = &own->platform;
  configuration.device = &own->device;
  configuration.context = &own->context;
  configuration.useLUT = 1;
  configuration.isInputFormatted = 1;
  configuration.inputBuffer = &own->in;
  configuration.buffer = &own->out;
  configuration.inputBufferSize = configuration.bufferSize = &own->bytes;
  check(initializeVkFFT(&own->plan, configuration));
  return on_device("VkFFT", job, out, [own] {
    VkFFTLaunchParams launch{};
    launch.commandQueue = &own->queue;
    check(VkFFTAppend(&own->plan, -1, &launch));
  });
}

}  // namespace kernwerk::fft_bench
