// What only the way through Clang has: its errors, options, checks and files.

#include "kernels.hpp"
#include "lang/from_cuda/translate.hpp"

namespace kernwerk::test {
namespace {

using lang::from_cuda::Translator;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class ToOpenCl : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_clang()) GTEST_SKIP() << "Clang is not installed";
  }
};

TEST_F(ToOpenCl, NamesWhatIsOutOfReachAndItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> f;", "tensor cores"},
      {R"(asm volatile("wgmma.fence.sync.aligned;");)", "tensor cores"},
      {R"(asm volatile("cp.async.wait_all;");)", "cp.async.wait_all"},
      {"*out = tex2D<float>(0ULL, 1.f, 1.f);", "texture object"},
      {"surf2Dwrite(1.f, 0ULL, 0, 0);", "surface object"},
      {"cooperative_groups::this_grid().sync();", "grid-wide synchronisation"},
      {"*out = *(float*)malloc(4);", "heap"},
      {"*(float**)out = new float;", "memory from new"},
      {"*out = clock64();", "clock"}};
  std::string text =
      "#include <mma.h>\n#include <cooperative_groups.h>\n__global__ void k2(float* out) { *out = 1; }\n";
  for (std::size_t i = 0; i < cases.size(); ++i)
    text += "__global__ void k" + std::to_string(i + 4) + "(float* out) { " + cases[i].first + " }\n";
  std::map<std::string, std::string> refusals;
  for (const auto& kernel : Translator{{text, "far.cu"}}.translate().manifest.kernels)
    refusals[kernel.names[0]] = kernel.refusal;
  EXPECT_EQ(refusals.at("k2"), "");
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const std::string line = std::to_string(i + 4);
    EXPECT_THAT(refusals.at("k" + line),
                AllOf(HasSubstr("far.cu:" + line + ':'), HasSubstr(cases[i].second)));
  }
  EXPECT_TRUE(fails_with(ErrorKind::build, {"far.cu:2:", "device-side launch"}, [] {
    Translator{{"__global__ void a() {}\n__global__ void b() { a<<<1, 1>>>(); }", "far.cu"}}.translate();
  }));
}

TEST_F(ToOpenCl, AnErrorGivesFileLineAndColumn) {
  EXPECT_TRUE(fails_with(ErrorKind::build, {"b\"äd.cu:3:10", "nowhere"}, [] {
    Translator{{"\xEF\xBB\xBF__global__ void f(int* out) {\r\n\r\n  *out = nowhere;\r\n}", "b\"äd.cu"}}
        .translate();
  }));
  EXPECT_TRUE(fails_with(ErrorKind::build, {"-fplugin"}, [] { Translator{{.flags = {"-fplugin=x"}}}; }));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"name of a kernel"},
                         [] { Translator{{}}.translate({"f<1>;\n#error"}); }));
}

TEST_F(ToOpenCl, FindsABuiltInFunctionWhoseNameIsPasted) {
  const lang::Source source{"#define JOIN(a, b) a##b\n__global__ void k(int* x) { JOIN(ato, micAdd)(x, 1); }",
                            "k.cu"};
  EXPECT_THAT(Translator{source}.translate().text, HasSubstr("atomic_add("));
}

TEST_F(ToOpenCl, IsCachedUntilAHeaderIsEdited) {
  const ScratchFolder folder;
  const std::string usual_cache = environment("KERNWERK_CACHE_DIR");
  setenv("KERNWERK_CACHE_DIR", (folder.path() / "cache").c_str(), 1);
  const auto translate_with = [&](const std::string& value) {
    folder.write("value.h", "#define VALUE " + value);
    return Translator{
        {"#include \"value.h\"\n__global__ void k(int* x) { *x = VALUE; }", folder.path() / "k.cu"}}
        .translate();
  };
  EXPECT_TRUE(translate_with("1234").compiled);
  EXPECT_FALSE(translate_with("1234").compiled);
  EXPECT_THAT(translate_with("4321").text, HasSubstr("= 4321u;"));
  setenv("KERNWERK_CACHE_DIR", usual_cache.c_str(), 1);
}

TEST_F(ToOpenCl, UsesPlainBarriersOnlyWhereThreadsKeepTogether) {
  const std::string file = KERNELS_DIR "/algorithms.cu";
  const std::string text = Translator{{read_file(file), file}}.translate().text;
  const auto takes_turns = [&](const std::string& name) {
    const std::size_t start = text.find('_' + name, text.find("kernel void"));
    return text.find("kw_meet", start) < text.find("kernel void", start);
  };
  EXPECT_FALSE(takes_turns("product"));
  EXPECT_FALSE(takes_turns("scan_warps"));
  EXPECT_FALSE(takes_turns("sort_blocks"));
  EXPECT_TRUE(takes_turns("keep_odd"));
  EXPECT_TRUE(takes_turns("sum("));
}

TEST_F(ToOpenCl, ItsWaitsAreFreeOfRacesUnderOclgrind) {
  if (!std::filesystem::exists("/usr/bin/oclgrind")) GTEST_SKIP() << "Oclgrind is not installed";
  const Outcome outcome = run_program({"/usr/bin/oclgrind", "--data-races", built_program("test_from_cuda"),
                                       "--gtest_filter=*BarriersWarpsAndAtomics*"},
                                      {"KERNWERK_DEVICE=opencl:0"});
  EXPECT_THAT(outcome.out, HasSubstr("PASSED  ] 1 test"));
  EXPECT_EQ(outcome.err.substr(0, 2000), "");
}

class ThroughClang : public CudaKernels {
 protected:
  void SetUp() override {
    CudaKernels::SetUp();
    if (!IsSkipped() && is_native()) GTEST_SKIP() << "the device has its own compiler";
  }

  ScratchFolder folder;
};
KERNWERK_ON_EVERY_DEVICE(ThroughClang);

TEST_P(ThroughClang, TakesMacrosHeadersAndOptions) {
  folder.write("lib/step.h", "T step() { return STEP; }\n");
  const auto file = folder.write("schön k.cu", R"(#include <step.h>
    __global__ void k(T* out, T near) { assert(false); out[0] = x + step(), out[1] = near * near - 1; })");
  const ProgramOptions options{
      .defines = {{"T", "float"}, {"x", "30"}},
      .include_paths = {folder.path() / "lib"},
      .flags = {"-DSTEP=4", "--define-macro=NDEBUG", "--fmad=false", "-arch=sm_80", "-default-device"}};
  const Buffer<float> out{context(), 2};
  queue().launch(Program::from_file(context(), file, options).kernel("k"), Range{1}, out, 1 + 0x1p-13F);
  EXPECT_THAT(queue().read(out), ElementsAre(34, 0x1p-12F));
}

TEST_P(ThroughClang, ChecksReportTheLinesAndNamesOfTheSource) {
  const auto file = folder.write("bad.cu", R"(__constant__ short table[5];
    __global__ void k(float* out, int a, int b, int c, int d) {
      __shared__ int tile[8];
      volatile double own[3] = {};
      tile[a] = d;
      own[b] = 1;
      __syncthreads();
      const int sum = tile[0] + table[c];
      out[d] = sum + own[0];
    })");
  const Kernel kernel = Program::from_file(context(), file, {.check_bounds = true}).kernel("k");
  const auto run = [&](int a, int b, int c, int d) {
    return [=, this] {
      Queue{context()}.launch(kernel, Range{1}, Buffer<float>{context(), 4}, a, b, c, d).wait();
    };
  };
  EXPECT_NO_THROW(run(7, 2, 4, 3)());
  EXPECT_TRUE(fails_with(ErrorKind::fault, {"bad.cu:5", "write", "index 8 of 'tile'"}, run(8, 0, 0, 0)));
  EXPECT_TRUE(fails_with(ErrorKind::fault, {"bad.cu:6", "index 3 of 'own'"}, run(0, 3, 0, 0)));
  EXPECT_TRUE(fails_with(ErrorKind::fault, {"bad.cu:8", "read", "index 5 of 'table'"}, run(0, 0, 5, 0)));
  EXPECT_TRUE(fails_with(ErrorKind::fault, {"bad.cu:9", "index -1 of 'out'", "'k'"}, run(0, 0, 0, -1)));
}

TEST_P(ThroughClang, ARefusedKernelDoesNotHinderTheOthers) {
  const Program both = Program::from_file(context(), folder.write("two.cu", R"(struct Span { float* data; };
    __global__ void by_struct(Span span) { *span.data = 1; }
    __global__ void plain(float* data) { *data = 1; })"));
  EXPECT_EQ(both.kernel("plain").name(), "plain");
  EXPECT_TRUE(fails_with(ErrorKind::build, {"two.cu:2", "'span' holds a pointer"},
                         [&] { both.kernel("by_struct"); }));
}

TEST_P(ThroughClang, ADamagedTranslationIsRefused) {
  const std::string text = Translator{{"__global__ void k(int* out) { *out = 1; }", "k.cu"}}.translate().text;
  const auto build_with = [&](const std::string& old, const std::string& replacement) {
    return [=, this] { build(std::string{text}.replace(text.find(old), old.size(), replacement)); };
  };
  EXPECT_TRUE(fails_with(ErrorKind::unsupported, {"translate it again"},
                         build_with("\"version\":1", "\"version\":2")));
  EXPECT_TRUE(fails_with(ErrorKind::build, {"damaged"}, build_with("\"kernels\"", "kernels")));
  EXPECT_TRUE(fails_with(ErrorKind::build, {"damaged"}, build_with("\"names\":[", "\"names\":[],\"x\":[")));
  EXPECT_TRUE(fails_with(ErrorKind::build, {"changed"}, build_with("void k0_k(", "void k0_k(int more, ")));
}

}  // namespace
}  // namespace kernwerk::test
