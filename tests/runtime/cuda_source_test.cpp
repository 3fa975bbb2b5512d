#include <gmock/gmock.h>

#include "backend/cuda/compiler.hpp"
#include "backend/cuda/cubin.hpp"
#include "backend/element_types.hpp"
#include "runtime/library.hpp"
#include "support/clang.hpp"

namespace kernwerk::test {
namespace {

namespace cuda = backend::cuda;
using testing::ElementsAre;

constexpr std::string_view cuda_source = R"(
#include <cuda_runtime.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <cfloat>
#include <cmath>

struct Shift { float by; int times; };
enum class Mode : uint8_t { off, on };
__constant__ float weights[2][2];
__device__ int launches = 100;

__global__ void __launch_bounds__(256) shift(const float4* __restrict__ in, float* out, Shift s, Mode mode) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == UINT32_MAX || in[i].x == INFINITY) printf("%f %f\n", M_PI, std::sqrt(FLT_MAX));
  out[i] = in[i].w + (mode == Mode::on ? s.by * s.times : NAN) + weights[1][0];
}

extern "C" __global__ void reverse(int* data, int count) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[count - 1 - threadIdx.x];
}

template <class T, int N>
__global__ void scale(T* data, T factor) {
  data[threadIdx.x] = data[threadIdx.x] * factor * N + weights[1][0];
  atomicAdd(&launches, 1);
}
)";

constexpr std::string_view nested =
    "namespace a::b { __global__ void one(float* out, short n) { *out = n; } }";

struct Shift {
  float by;
  int times;
};

const cuda::Nvrtc* nvrtc() {
  try {
    return &cuda::Nvrtc::load(13000, 90);
  } catch (const Error&) {
    return nullptr;
  }
}

class CudaCompiler : public testing::Test {
 protected:
  void SetUp() override {
    platforms();  // A driver, if there is one, chooses the version.
    if (!nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  }

  static cuda::Compiler compiler(std::string_view text, const std::string& file = "test.cu") {
    return {{.source = {std::string{text}, file}, .language = Language::cuda}, *nvrtc(), 90};
  }
};

std::vector<std::string> summary(const std::vector<lang::Parameter>& parameters) {
  std::vector<std::string> lines;
  lines.reserve(parameters.size());
  for (const lang::Parameter& p : parameters) {
    lines.push_back(p.name + ": " + backend::name_of(p.element) + (p.read_only ? " const" : "") +
                    (p.kind == lang::ParameterKind::global_pointer ? "*" : ""));
  }
  return lines;
}

TEST_F(CudaCompiler, ReadsParameterTypesAndSymbols) {
  const auto output = compiler(cuda_source).compile();
  EXPECT_THAT(summary(output.entities.at("shift").parameters),
              ElementsAre("in: float4 const*", "out: float*", "s: a struct of 8 bytes", "mode: uchar"));
  EXPECT_THAT(summary(output.entities.at("reverse").parameters), ElementsAre("data: int*", "count: int"));
  EXPECT_THAT(
      summary(compiler(cuda_source).compile("scale<double, 4>").entities.at("scale<double, 4>").parameters),
      ElementsAre("data: double*", "factor: double"));
  EXPECT_THAT(summary(compiler(cuda_source).compile("weights").entities.at("weights").parameters),
              ElementsAre(": float"));

  std::map<std::string, cuda::Symbol::Kind> symbols;
  for (const cuda::Symbol& symbol : cuda::read_symbols(output.code, "test.cu"))
    symbols[symbol.name] = symbol.kind;
  EXPECT_EQ(symbols.at("shift"), cuda::Symbol::Kind::kernel);
  EXPECT_EQ(symbols.at("weights"), cuda::Symbol::Kind::constant);
  EXPECT_EQ(symbols.at("launches"), cuda::Symbol::Kind::variable);
  for (const std::size_t size : {std::size_t{10}, output.code.size() / 2, output.code.size() - 1}) {
    EXPECT_TRUE(fails_with(ErrorKind::build, {"cut.cubin"},
                           [&] { cuda::read_symbols(output.code.substr(0, size), "cut.cubin"); }));
  }
}

TEST_F(CudaCompiler, TakesHeadersAsTextBeforeFiles) {
  const ScratchFolder folder;
  std::filesystem::create_directory(folder.path() / "lib");
  for (const char* file : {"lib/kernels.h", "lib/type.h"}) folder.write(file, "#error a file was read\n");
  const auto type_with = [&](const std::string& type) {
    const lang::Source source{
        .text = "#include \"lib/kernels.h\"\n#include <lib/kernels.h>\n",
        .file_name = folder.path() / "main.cu",
        .headers = {{"lib/kernels.h", "#pragma once\n#include \"lib/type.h\"\n__global__ void f(Type x) {}"},
                    {"lib/type.h", "using Type = " + type + ";"}}};
    const cuda::Compiler compiler{{.source = source, .language = Language::cuda}, *nvrtc(), 90};
    return summary(compiler.compile().entities.at("f").parameters);
  };
  EXPECT_THAT(type_with("float"), ElementsAre("x: float"));
  EXPECT_THAT(type_with("int"), ElementsAre("x: int"));
}

TEST_F(CudaCompiler, SeesVariablesThatHoldAddresses) {
  const auto holds_address = [](std::string_view text) {
    return std::ranges::any_of(cuda::read_symbols(compiler(text).compile().code, ""),
                               &cuda::Symbol::may_hold_address);
  };
  EXPECT_TRUE(
      holds_address("__device__ float t[4]; __device__ float* p = t; __global__ void f() { *p = 1; }"));
  EXPECT_FALSE(holds_address(cuda_source));
}

TEST_F(CudaCompiler, AnErrorGivesFileLineAndColumn) {
  EXPECT_TRUE(fails_with(ErrorKind::build, {"bad.cu:3:10", "nowhere"}, [] {
    compiler("\xEF\xBB\xBF__global__ void f(int* out) {\r\n\r\n  *out = nowhere;\r\n}", "bad.cu").compile();
  }));
}

TEST_F(CudaCompiler, TheCHeadersAgreeWithNvidiasLibrary) {
  const auto has_library = [](const std::filesystem::path& folder) {
    return exists(folder / "cuda/std/cstdint");
  };
  if (std::ranges::none_of(nvrtc()->include_paths(), has_library))
    GTEST_SKIP() << "the toolkit's headers are missing";
  const auto output =
      compiler("#include <stdint.h>\n#include <cuda/std/cstdint>\n__global__ void f(uint64_t x) {}")
          .compile();
  EXPECT_THAT(summary(output.entities.at("f").parameters), ElementsAre("x: ulong"));
}

TEST_F(CudaCompiler, AnEditedHeaderRebuilds) {
  const ScratchFolder folder;
  const std::string file = folder.path() / "main.cu";
  const auto compiles = [&](std::string_view text) { return compiler(text, file).compile().compiled; };
  constexpr std::string_view plain = "#include \"sub/a.h\"\n__global__ void f(int* out) { *out = VALUE; }";
  folder.write("sub/a.h", "#include \"b.h\"\n");
  folder.write("sub/b.h", "#define VALUE 1\n");
  EXPECT_TRUE(compiles(plain));
  EXPECT_FALSE(compiles(plain));
  folder.write("sub/b.h", "#define VALUE 2\n");
  EXPECT_TRUE(compiles(plain));

  const cuda::Compiler earlier = compiler(plain, file);
  folder.write("sub/b.h", "#define VALUE 3\n");
  EXPECT_TRUE(fails_with(ErrorKind::build, {"changed"}, [&] { earlier.compile("::f"); }));

  constexpr std::string_view computed = "#define HEADER \"sub/a.h\"\n#include HEADER\n";
  EXPECT_TRUE(compiles(computed));
  EXPECT_TRUE(compiles(computed));
}

class CudaSource : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (!IsSkipped() && !runs_cuda(device())) GTEST_SKIP() << "Clang is not installed";
  }

  Program from(std::string_view text) const {
    return Program::from_source(context(), text, {.language = Language::cuda});
  }
};

TEST_P(CudaSource, RunsWithCheckedArgumentsAndVariables) {
  const Program program = from(cuda_source);
  EXPECT_THAT(program.kernel_names(), ElementsAre("reverse", "shift"));
  queue().write(program.variable<float>("weights"), std::array{0.F, 0.F, 0.5F, 0.F});
  const Buffer<float> in{context(), std::vector{0.F, 0.F, 0.F, 1.F, 0.F, 0.F, 0.F, 2.F}};
  const Buffer<float> out{context(), 3};
  const Kernel shift = program.kernel("shift");
  queue().launch(shift, Range{2}, in, out.view(1, 2), Shift{10, 3}, 1);
  EXPECT_THAT(queue().read(out), ElementsAre(0, 31.5, 32.5));

  const auto invalid = ErrorKind::invalid_argument;
  EXPECT_TRUE(fails_with(invalid, {"'shift'", " out)", "int"},
                         [&] { queue().launch(shift, Range{2}, in, out.as<int>(), Shift{}, 1); }));
  EXPECT_TRUE(fails_with(invalid, {"'shift'", "256"},
                         [&] { queue().launch(shift, Range{512}.group(512), in, out, Shift{}, 1); }));
  EXPECT_TRUE(fails_with(invalid, {"offset"},
                         [&] { queue().launch(shift, Range{2}.offset(1), in, out, Shift{}, 1); }));
  EXPECT_TRUE(fails_with(invalid, {"weights", "float"}, [&] { program.variable<int>("weights"); }));
  EXPECT_TRUE(fails_with(ErrorKind::not_found, {"height"}, [&] { program.variable<int>("height"); }));

  const Buffer<int> data{context(), std::vector{1, 2, 3}};
  // CUDA gives more than 48 KB only when asked.
  const std::size_t shared_bytes = device().properties().cuda_kernels ? 60'000 : 12;
  queue().launch(program.kernel("reverse"), Range{3}.group(3), LaunchOptions{.shared_bytes = shared_bytes},
                 data, 3);
  EXPECT_THAT(queue().read(data), ElementsAre(3, 2, 1));
}

TEST_P(CudaSource, TemplatesShareTheProgramsVariables) {
  const Program program = from(cuda_source);
  queue().fill(program.variable<float>("weights"), 0.25F);
  const Buffer<float> data{context(), std::vector{1.F, 2.F}};
  queue().launch(program.kernel("scale<float, 4>"), Range{2}, data, 3);
  queue().launch(program.kernel("scale<float,1>"), Range{1}, data, 2);
  EXPECT_THAT(queue().read(data), ElementsAre(24.75, 24.25));
  EXPECT_THAT(queue().read(program.variable<int>("launches")), ElementsAre(103));
  EXPECT_TRUE(fails_with(ErrorKind::not_found, {"template"}, [&] { program.kernel("scale"); }));
  EXPECT_TRUE(fails_with(ErrorKind::build, {"scale"}, [&] { program.kernel("scale<4>"); }));
}

TEST_P(CudaSource, KernelsInNamespacesAndTallRanges) {
  const Buffer<float> out{context(), 1};
  queue().launch(from(nested).kernel("a::b::one"), Range{1, 524'281}, out, 7);
  EXPECT_THAT(queue().read(out), ElementsAre(7));
}

TEST_P(CudaSource, ATallRangeNeedsNoTallGroupOnOpenCl) {
  if (device().kind() != DeviceKind::cpu) GTEST_SKIP() << "only PoCL's limit can be lowered";
  // The range above is 269 x 1949 high.
  const Outcome outcome =
      run_program({built_program("test_runtime"), "--gtest_filter=*NamespacesAndTallRanges*"},
                  {"KERNWERK_DEVICE=" + GetParam(), "POCL_MAX_WORK_GROUP_SIZE=256"});
  EXPECT_THAT(outcome.out, testing::HasSubstr("[  PASSED  ] 1 test"));

  const Buffer<float> out{context(), 1};
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"CUDA's limit of 65535"}, [&] {
    queue().launch(from(nested).kernel("a::b::one"), Range{1, 65'536}.group(1, 1), out, 7);
  }));
}

TEST_P(CudaSource, BinaryModulesAreCheckedByCountAndSize) {
  const ScratchFolder folder;
  if (!device().properties().cuda_kernels) {
    EXPECT_TRUE(fails_with(ErrorKind::unsupported, {"CUDA device"},
                           [&] { Program::from_file(context(), folder.write("m.ptx", ".version 7.0")); }));
    GTEST_SKIP() << "only a CUDA device runs them";
  }
  const std::string architecture = device().properties().architecture;
  for (const auto& [name, target] :
       {std::pair{"m.cubin", architecture}, {"m.ptx", "compute" + architecture.substr(2)}}) {
    const std::string code = nvrtc()->compile({std::string{nested}, "m.cu", {"-arch=" + target}}).code;
    const Kernel one = Program::from_file(context(), folder.write(name, code)).kernel("a::b::one");
    const Buffer<float> out{context(), 1};
    queue().launch(one, Range{1}, out, short{9});
    EXPECT_THAT(queue().read(out), ElementsAre(9));
    EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"parameter 2", "2 bytes"},
                           [&] { queue().launch(one, Range{1}, out, 9); }));
    EXPECT_TRUE(
        fails_with(ErrorKind::invalid_argument, {"takes 2"}, [&] { queue().launch(one, Range{1}, out); }));
    EXPECT_TRUE(fails_with(ErrorKind::build, {name}, [&, name = name] {
      Program::from_file(context(), folder.write(name, code.substr(0, code.size() - 30)));
    }));
  }
}

TEST_P(CudaSource, TexturesAndSurfaces) {
  if (!device().properties().cuda_kernels) GTEST_SKIP() << "only a CUDA device has them";
  const Kernel blur = from(R"(__global__ void blur(cudaTextureObject_t in, cudaSurfaceObject_t out) {
    surf2Dwrite(tex2D<float>(in, threadIdx.x + 1.0f, 0.5f), out, threadIdx.x * sizeof(float), 0);
  })")
                          .kernel("blur");
  const Image in{context(), {}, {3, 1}};
  const Image out{context(), {}, {3, 1}};
  queue().write(in, std::array{2.F, 4.F, 8.F});
  queue().launch(blur, Range{3}, Texture{in, {Filter::linear, Address::border}}, Surface{out});
  EXPECT_THAT(queue().read<float>(out), ElementsAre(3, 6, 4));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"kw::Texture"},
                         [&] { queue().launch(blur, Range{3}, in, out); }));
}

KERNWERK_ON_EVERY_DEVICE(CudaSource);

}  // namespace
}  // namespace kernwerk::test
