// The vendors' libraries are opened at run time, so that these tests build anywhere.

#include <gmock/gmock.h>

#include <kernwerk/native.hpp>

#include "backend/cuda/driver.hpp"
#include "backend/opencl/api.hpp"
#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using backend::cuda::driver;
using backend::opencl::api;
using testing::ElementsAre;

class Adoption : public DeviceTest {
 protected:
  static Kernel increment(const Context& context) {
    return Program::from_source(context,
                                "kernel void increment(global float* x) { x[get_global_id(0)] += 1; }")
        .kernel("increment");
  }

  static std::optional<SharedLibrary> open(const std::vector<std::string>& names) {
    try {
      return SharedLibrary{names, ""};
    } catch (const Error&) {
      return std::nullopt;
    }
  }
};

TEST_P(Adoption, TakesTurnsWithCublas) {
  if (device().backend() != Backend::cuda) {
    EXPECT_TRUE(fails_with(ErrorKind::unsupported, {"CUDA"}, [&] { native::cuda_stream(queue()); }));
    GTEST_SKIP() << "not a CUDA device";
  }
  const auto runtime = open({"libcudart.so.13", "libcudart.so.12"});
  const auto cublas = open({"libcublas.so.13", "libcublas.so.12"});
  if (!runtime || !cublas) GTEST_SKIP() << "cuBLAS is not installed";
  void* handle = nullptr;
  ASSERT_EQ(cublas->required<int(void**)>("cublasCreate_v2")(&handle), 0);
  const auto times_ten = [&](CUstream_st* stream, float* x) {
    const float ten = 10;
    ASSERT_EQ(cublas->required<int(void*, CUstream_st*)>("cublasSetStream_v2")(handle, stream), 0);
    ASSERT_EQ(
        cublas->required<int(void*, int, const float*, float*, int)>("cublasSscal_v2")(handle, 2, &ten, x, 1),
        0);
  };

  const Buffer<float> ours{context(), std::vector{1.F, 2.F, 3.F}};
  queue().launch(increment(context()), Range{3}, ours);
  times_ten(native::cuda_stream(queue()), native::cuda_pointer(ours.view(1, 2)));
  EXPECT_THAT(queue().read(ours), ElementsAre(2, 30, 40));

  float* pointer = nullptr;
  CUstream_st* stream = nullptr;
  ASSERT_EQ(runtime->required<int(float**, std::size_t)>("cudaMalloc")(&pointer, 3 * sizeof(float)), 0);
  ASSERT_EQ(runtime->required<int(CUstream_st**)>("cudaStreamCreate")(&stream), 0);
  for (CUstream_st* their_stream : {stream, static_cast<CUstream_st*>(nullptr)}) {
    const Queue theirs = native::adopt_cuda_stream(context(), their_stream);
    const Buffer<float> x = native::adopt_cuda_pointer(context(), pointer, 3);
    theirs.fill(x, 4);
    times_ten(their_stream, pointer);
    theirs.launch(increment(context()), Range{3}, x);
    EXPECT_THAT(theirs.read(x), ElementsAre(41, 41, 5));
  }
  float on_host = 0;
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"does not point"},
                         [&] { native::adopt_cuda_pointer(context(), &on_host, 1); }));
  EXPECT_EQ(cublas->required<int(void*)>("cublasDestroy_v2")(handle), 0);
  EXPECT_EQ(runtime->required<int(CUstream_st*)>("cudaStreamDestroy")(stream), 0);
  EXPECT_EQ(runtime->required<int(void*)>("cudaFree")(pointer), 0);
}

TEST_P(Adoption, TheCallersCudaContextIsLeftAlone) {
  if (device().backend() != Backend::cuda) GTEST_SKIP() << "not a CUDA device";
  CUctx_st* own = nullptr;
  ASSERT_EQ(driver().library.required<int(CUctx_st**, unsigned, int)>("cuCtxCreate_v2")(&own, 0, 0), 0);
  for (CUctx_st* before : {static_cast<CUctx_st*>(nullptr), own}) {
    // Setting none pops one context from the thread's stack.
    for (CUctx_st* now = own;
         driver().cuCtxSetCurrent(before) == 0 && driver().cuCtxGetCurrent(&now) == 0 && now != before;) {
    }
    const Buffer<float> x{context(), 1};
    queue().launch(increment(context()), Range{1}, x);
    EXPECT_THAT(queue().read(x), ElementsAre(1));
    CUctx_st* after = nullptr;
    driver().cuCtxGetCurrent(&after);
    EXPECT_EQ(after, before);
  }
  EXPECT_EQ(driver().library.required<int(CUctx_st*)>("cuCtxDestroy_v2")(own), 0);
}

TEST_P(Adoption, TakesTurnsWithClblast) {
  if (device().backend() != Backend::opencl) {
    EXPECT_TRUE(fails_with(ErrorKind::unsupported, {"OpenCL"}, [&] { native::opencl_queue(queue()); }));
    GTEST_SKIP() << "not an OpenCL device";
  }
  const auto clblast = open({"libclblast.so.1"});
  if (!clblast) GTEST_SKIP() << "CLBlast is not installed";
  const auto times_ten = [&](cl_command_queue on, native::OpenClBuffer x) {
    using Scale = int(std::size_t, float, cl_mem, std::size_t, std::size_t, cl_command_queue*, cl_event*);
    ASSERT_EQ(clblast->required<Scale>("CLBlastSscal")(2, 10, x.memory, x.offset, 1, &on, nullptr), 0);
  };

  const Buffer<float> ours{context(), std::vector{1.F, 2.F, 3.F}};
  queue().launch(increment(context()), Range{3}, ours);
  times_ten(native::opencl_queue(queue()), native::opencl_buffer(ours.view(1, 2)));
  EXPECT_THAT(queue().read(ours), ElementsAre(2, 30, 40));

  namespace cl = backend::opencl;
  cl_device_id id = native::opencl_device(device());
  const cl::OwnedContext their_context{api().clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr)};
  const cl::OwnedQueue their_queue{api().clCreateCommandQueue(their_context.get(), id, 0, nullptr)};
  const cl::OwnedMemory memory{
      api().clCreateBuffer(their_context.get(), 0, 3 * sizeof(float), nullptr, nullptr)};
  const Context adopted = native::adopt_opencl_context(their_context.get(), id);
  const Queue theirs = native::adopt_opencl_queue(adopted, their_queue.get());
  const Buffer<float> x = native::adopt_opencl_buffer<float>(adopted, memory.get());
  theirs.fill(x, 4);
  times_ten(their_queue.get(), {memory.get()});
  theirs.launch(increment(adopted), Range{3}, x);
  EXPECT_THAT(theirs.read(x), ElementsAre(41, 41, 5));
  EXPECT_EQ(native::opencl_context(adopted), their_context.get());
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"context"},
                         [&] { native::adopt_opencl_buffer<float>(context(), memory.get()); }));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"context"},
                         [&] { native::adopt_opencl_queue(context(), their_queue.get()); }));
}

KERNWERK_ON_EVERY_DEVICE(Adoption);

}  // namespace
}  // namespace kernwerk::test
