// CUDA C++ that builds with NVRTC builds through Clang, and the other way round.

#include "backend/cuda/compiler.hpp"
#include "kernels.hpp"

namespace kernwerk::test {
namespace {

/// Each writes 7. They are separate programs, because what one takes for granted another declares itself.
const std::vector<std::string> portable_programs{
    R"(__global__ void k(int* out) {
         int* none = NULL;
         const double4_32a wide = make_double4_32a(1, 2, 3, 4);
         *out = (none == NULL) + wide.y + wide.w;
       })",
    R"(int offset = 1;
       struct Twice { int operator()(int x) const { return 2 * x; } };
       __host__ int unused() { return 0; }
       __global__ void k(int* out) {
         const auto next = [](auto x) { return x + 1; };
         const auto same = [] __device__(int x) { return x; };
         register const uint32_t nine = *out + 9;
         const bool has_c = INT_MAX > M_PI && sizeof(std::size_t) == 8 && offsetof(int2, y) == 4;
         const __int128 root = std::lround(sqrt(nine) * pow(1.0f, nine));
         *out = has_c * next(Twice{}(same(root))) * offset * __builtin_popcount(4);
       })",
    R"(typedef unsigned long long uint64_t;
       constexpr float M_PI = 3;
       __global__ void k(int* out) { *out = []<class T>(T x) { return x + M_PI; }(uint64_t{4}); })"};

const std::vector<std::string> refused_statements{"*out = ({ 7; });", "int a[2] = {[1] = 7};",
                                                  "*out = INT_MAX + absent;"};

std::string in_kernel(const std::string& statement) {
  return "__global__ void k(int* out) {\n" + statement + "\n}";
}

using Portability = CudaKernels;
KERNWERK_ON_EVERY_DEVICE(Portability);

TEST_P(Portability, ProgramsGetWhatNvccGives) {
  if (!runs_cuda(device())) GTEST_SKIP() << "Clang is not installed";
  for (const std::string& text : portable_programs) {
    const Buffer<int> out{context(), 1};
    queue().launch(build(text, {.language = Language::cuda}), Range{1}, out);
    EXPECT_EQ(queue().read(out)[0], 7) << text;
  }
}

TEST_P(Portability, WhatOneCompilerRefusesAllDo) {
  if (!runs_cuda(device())) GTEST_SKIP() << "Clang is not installed";
  for (const std::string& statement : refused_statements) {
    EXPECT_TRUE(fails_with(ErrorKind::build, {":2:"},
                           [&] { build(in_kernel(statement), {.language = Language::cuda}); }));
  }
}

TEST(NvrtcWithoutGpu, AgreesOnWhatIsPortable) {
  constexpr int any_driver = 20000;
  const auto compile = [](const std::string& text) {
    const backend::BuildRequest request{.source = {text, "a.cu"}, .language = Language::cuda};
    return backend::cuda::Compiler{request, backend::cuda::Nvrtc::load(any_driver, 90), 90}.compile();
  };
  try {
    backend::cuda::Nvrtc::load(any_driver, 90);
  } catch (const Error&) {
    GTEST_SKIP() << "NVRTC is not installed";
  }
  for (const std::string& text : portable_programs) EXPECT_TRUE(compile(text).entities.contains("k")) << text;
  for (const std::string& statement : refused_statements)
    EXPECT_TRUE(fails_with(ErrorKind::build, {"a.cu:2:"}, [&] { compile(in_kernel(statement)); }));
  EXPECT_THAT([&] { compile(in_kernel("*out = INT_MAX + absent;")); },
              testing::ThrowsMessage<Error>(testing::Not(testing::HasSubstr("\"INT_MAX\" is undefined"))));
}

}  // namespace
}  // namespace kernwerk::test
