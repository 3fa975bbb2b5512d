#include <cufft.h>

#include <kernwerk/native.hpp>

#include "peers.hpp"
#include "support/fail.hpp"

namespace kernwerk::fft_bench {
namespace {

constexpr auto multiply_source = R"(
kernel void multiply(global float4* rows, global const float4* restrict response) {
  const size_t i = get_global_id(0);
  const float4 a = rows[i], b = response[i % PAIRS];
  rows[i] = a.xxzz * b + a.yyww * (float4)(-b.y, b.x, -b.w, b.z);
})";

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS)
    fail(ErrorKind::driver, "cuFFT failed with status {}", static_cast<int>(status));
}

cufftComplex* pointer(const Points& points) {
  return reinterpret_cast<cufftComplex*>(native::cuda_pointer(points));
}

}  // namespace

Contender cufft(const Job& job) {
  const Context& context = job.queue.context();
  const Points out{context, job.in.size()};
  const std::shared_ptr<cufftHandle> plan{new cufftHandle{}, [](cufftHandle* handle) {
                                            cufftDestroy(*handle);
                                            delete handle;
                                          }};
  std::vector<int> shape = job.shape;
  check(cufftPlanMany(plan.get(), static_cast<int>(shape.size()), shape.data(), nullptr, 1, 0, nullptr, 1, 0,
                      CUFFT_C2C, job.batch));
  check(cufftSetStream(*plan, native::cuda_stream(job.queue)));
  const auto forward = [plan, from = pointer(job.in), to = pointer(out)] {
    check(cufftExecC2C(*plan, from, to, CUFFT_FORWARD));
  };
  if (job.response.empty()) return on_device("cuFFT", job, out, forward);

  const Kernel multiply =
      Program::from_source(context, multiply_source, {.defines = {{"PAIRS", std::to_string(shape[0] / 2)}}})
          .kernel("multiply");
  return on_device("cuFFT", job, out, [=, rows = pointer(out)] {
    forward();
    job.queue.launch(multiply, Range{out.size() / 2}.group(256), out.as<float>(), job.response.as<float>());
    check(cufftExecC2C(*plan, rows, rows, CUFFT_INVERSE));
  });
}

}  // namespace kernwerk::fft_bench
