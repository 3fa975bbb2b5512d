#include <gmock/gmock.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "support/clang.hpp"
#include "tools/command.hpp"

namespace kernwerk::test {
namespace {

using testing::ElementsAre;

// One file for all tests, so that it is compiled once.
constexpr std::string_view kernels = R"(
kernel void scale(global const float* in, global float* out, float factor) {
  size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  out[i] = in[i] * factor;
}
kernel void translate(global float3* points, float3 by) { points[get_global_id(0)] += by; }
kernel void darken(global uchar3* pixels) { pixels[get_global_id(0)] /= (uchar)2; }
kernel void ids(global long* out, char small, ulong large) {
  size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
  out[y * get_global_size(0) + x] = get_global_id(0) + 10 * get_global_id(1) + small + (large - 0xfffffffffffffffeul);
}
kernel void reverse(global int* values, local int* tile) {
  tile[get_local_id(0)] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}
kernel void green(global const uchar4* in, global uchar* out) {
  size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  out[i] = in[i].y;
}
kernel void shift(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
  int2 at = (int2)((int)get_global_id(0), (int)get_global_id(1));
  write_imagef(out, at, read_imagef(in, sampler, at + (int2)(1, 0)));
}
typedef struct { int count; float weight; } Entry;
kernel void weigh(global float* out, Entry entry) { out[0] = entry.count * entry.weight; }
)";

/// Width, height and channels, and then the samples.
std::vector<int> picture(const std::string& path) {
  std::vector<int> result(3);
  stbi_uc* samples = stbi_load(path.c_str(), &result[0], &result[1], &result[2], 0);
  if (samples) result.insert(result.end(), samples, samples + result[0] * result[1] * result[2]);
  stbi_image_free(samples);
  return result;
}

class RunCommand : public DeviceTest, protected InScratchFolder {
 protected:
  RunCommand() : InScratchFolder{kernels} {}

  static Outcome run(Words words, const std::string& file = "k.cl") {
    words.insert(words.begin(), {"run", "--device", GetParam(), file});
    return command(words);
  }
};
KERNWERK_ON_EVERY_DEVICE(RunCommand);

class Command : public testing::Test, protected InScratchFolder {
 protected:
  Command() : InScratchFolder{kernels} {}

  static Outcome run(Words words) {
    words.insert(words.begin(), {"run", "k.cl"});
    return command(words);
  }
};

TEST_P(RunCommand, ShapesTheOutputLikeTheFirstInputAndReportsTimes) {
  const Outcome outcome = run({"scale", "--global", "6", "a.npy", "out=b,c.npy", "-.5"});
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_THAT(npy_values<float>("b,c.npy", "<f4", "(2, 3)"), ElementsAre(-.5, -1, -1.5, -2, -2.5, -3));
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("build [0-9.]+ ms, transfer [0-9.]+ ms, kernel [0-9.]+ ms"));
}

TEST_P(RunCommand, ShapesTheOutputLikeTheRangeOrAsGiven) {
  ASSERT_TRUE(succeeded(
      run({"ids", "--global", "3x2", "--offset", "1x2", "out=b.npy", "-100", "18446744073709551615"})));
  EXPECT_THAT(npy_values<long>("b.npy", "<i8", "(2, 3)"), ElementsAre(-78, -77, -76, -68, -67, -66));
  ASSERT_TRUE(succeeded(run({"scale", "--global", "3x2", "a.npy", "out=b.npy,4x2", "1e1"})));
  EXPECT_THAT(npy_values<float>("b.npy", "<f4", "(2, 4)"), ElementsAre(10, 20, 30, 40, 50, 60, 0, 0));
}

TEST_P(RunCommand, RunsNothingOverAnEmptyArray) {
  write("a.npy", npy("<f4", "(0,)", ""));
  ASSERT_TRUE(succeeded(run({"scale", "a.npy", "out=b.npy", "2"})));
  EXPECT_THAT(npy_values<float>("b.npy", "<f4", "(0,)"), ElementsAre());
}

TEST_P(RunCommand, UpdatesPackedThreeVectorsInPlace) {
  ASSERT_TRUE(succeeded(run({"translate", "inout=a.npy", "10,20,30"})));
  EXPECT_THAT(npy_values<float>("a.npy", "<f4", "(2, 3)"), ElementsAre(11, 22, 33, 14, 25, 36));
}

TEST_P(RunCommand, TakesLocalMemoryAndStructs) {
  write("v.npy", npy("<i4", "(6,)", bytes_of<int>({1, 2, 3, 4, 5, 6})));
  ASSERT_TRUE(succeeded(run({"reverse", "--group", "3", "inout=v.npy", "local=3"})));
  EXPECT_THAT(npy_values<int>("v.npy", "<i4", "(6,)"), ElementsAre(3, 2, 1, 6, 5, 4));
  write("entry.npy", npy("|u1", "(8,)", bytes_of<int>({3}) + bytes_of<float>({1.5})));
  ASSERT_TRUE(succeeded(run({"weigh", "--global", "1", "out=w.npy", "entry.npy"})));
  EXPECT_THAT(npy_values<float>("w.npy", "<f4", "(1,)"), ElementsAre(4.5));
}

TEST_P(RunCommand, ReadsAndWritesPictures) {
  const std::vector<stbi_uc> rgb{10, 20, 30, 40, 50, 60};
  stbi_write_png("in.PNG", 2, 1, 3, rgb.data(), 0);
  ASSERT_TRUE(succeeded(run({"green", "--global", "2x1", "in.PNG", "out=grey.png"})));
  EXPECT_THAT(picture("grey.png"), ElementsAre(2, 1, 1, 20, 50));
  ASSERT_TRUE(succeeded(run({"scale", "--global", "6", "in.PNG", "out=bright.png", "5"})));
  EXPECT_THAT(picture("bright.png"), ElementsAre(2, 1, 3, 50, 100, 150, 200, 250, 255));
  if (leaves_out(!device().properties().images, "images, which the device lacks")) return;
  ASSERT_TRUE(succeeded(run({"shift", "in.PNG", "sampler=nearest,edge", "out=shifted.png"})));
  EXPECT_THAT(picture("shifted.png"), ElementsAre(2, 1, 4, 40, 50, 60, 255, 40, 50, 60, 255));
}

TEST_P(RunCommand, PassesDefinesAndIncludePathsAndPlacesErrors) {
  std::filesystem::create_directory("more");
  write("more/base.h", "#define BASE 40\n");
  write("d.cl", "#include \"base.h\"\nkernel void k(global int* out) {\n  out[0] = BASE + STEP + ON;\n}\n");
  ASSERT_TRUE(succeeded(run({"-I", "more", "-DSTEP=1", "-D", "ON", "k", "--global=1", "out=b.npy"}, "d.cl")));
  EXPECT_THAT(npy_values<int>("b.npy", "<i4", "(1,)"), ElementsAre(42));
  EXPECT_TRUE(refused(run({"-Imore", "k", "--global", "1", "out=b.npy"}, "d.cl"), {"d.cl:3:19", "STEP"}));
}

TEST_P(RunCommand, RunsCudaAndPtxOrSaysThatItCannot) {
  if (!runs_cuda(device())) GTEST_SKIP() << "Clang is not installed";
  write("k.cu", R"(
template <class T, int N> __global__ void times(const T* in, T* out) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = in[threadIdx.x];
  out[threadIdx.x] = N * staged[threadIdx.x];
})");
  write("k.ptx", R"(.version 7.0
.target sm_52
.address_size 64
.visible .entry put(.param .u64 in, .param .u64 out, .param .f32 value) {
  .reg .u64 address;
  .reg .f32 number;
  ld.param.u64 address, [out];
  ld.param.f32 number, [value];
  st.f32 [address], number;
  ret;
}
)");
  const Outcome cuda = run(
      {"times<float, 4>", "--global", "6", "--group", "6", "--shared", "24", "a.npy", "out=b.npy"}, "k.cu");
  ASSERT_TRUE(succeeded(cuda));
  EXPECT_THAT(npy_values<float>("b.npy", "<f4", "(2, 3)"), ElementsAre(4, 8, 12, 16, 20, 24));
  const Outcome ptx = run({"put", "--global", "1", "a.npy", "out=b.npy,2", "2.5"}, "k.ptx");
  if (leaves_out(!device().properties().cuda_kernels, "running PTX, which needs a CUDA device")) {
    EXPECT_TRUE(refused(ptx, {"CUDA"}));
    return;
  }
  ASSERT_TRUE(succeeded(ptx));
  EXPECT_THAT(npy_values<float>("b.npy", "<f4", "(2,)"), ElementsAre(2.5, 0));
}

TEST_F(Command, TakesThreeVectorsOnlyIfTheShapeTellsOfTheirPadding) {
  const std::string ones = bytes_of(std::vector<float>(24, 1));
  for (const char* shape : {"(24,)", "(2, 12)", "(3, 8)"}) {
    write("p.npy", npy("<f4", shape, ones));
    EXPECT_TRUE(refused(run({"translate", "inout=p.npy", "1"}), {"points)", "padding", "(n, 3)", "(n, 4)"}))
        << shape;
  }
  write("p.npy", npy("<f4", "(6, 4)", ones));
  ASSERT_TRUE(succeeded(run({"translate", "inout=p.npy", "1,2,3"})));
  const std::vector<float> moved = npy_values<float>("p.npy", "<f4", "(6, 4)");
  EXPECT_THAT((std::array{moved.at(20), moved.at(21), moved.at(22)}), ElementsAre(2, 3, 4));
  write("bytes.npy", npy("|u1", "(12,)", std::string(12, 1)));
  EXPECT_TRUE(refused(run({"darken", "inout=bytes.npy"}), {"padding"}));
}

TEST_F(Command, ARewrittenFileKeepsItsPermissionsAndItsLinks) {
  namespace fs = std::filesystem;
  fs::create_symlink("a.npy", "link.npy");
  for (const auto mode : {fs::perms{0600}, fs::perms{0664}, fs::perms{0400}}) {
    fs::permissions("a.npy", mode);
    ASSERT_TRUE(succeeded(run({"translate", "inout=link.npy", "1"})));
    EXPECT_EQ(fs::status("a.npy").permissions(), mode);
  }
  EXPECT_THAT(npy_values<float>("a.npy", "<f4", "(2, 3)"), ElementsAre(4, 5, 6, 7, 8, 9));
  fs::create_symlink("new.npy", "ahead.npy");
  ASSERT_TRUE(succeeded(run({"scale", "--global", "6", "a.npy", "out=ahead.npy", "1"})));
  EXPECT_EQ(read_file("new.npy"), read_file("a.npy"));
}

TEST_F(Command, ARewrittenFileKeepsItsAccessList) {
  // The owner may read and write, and user 1 may read. The mode then shows 0640, though the group may not
  // read.
  const std::string list =
      bytes_of<std::uint32_t>({2, 0x60001, ~0U, 0x40002, 1, 0x4, ~0U, 0x40010, ~0U, 0x20, ~0U});
  const char* name = "system.posix_acl_access";
  if (setxattr("a.npy", name, list.data(), list.size(), 0) != 0)
    GTEST_SKIP() << "the file system has no access lists";
  ASSERT_TRUE(succeeded(run({"translate", "inout=a.npy", "1"})));
  std::string kept(list.size(), '\0');
  getxattr("a.npy", name, kept.data(), kept.size());
  EXPECT_EQ(kept, list);
}

TEST_F(Command, ReplacesNoPictureWithLessThanItHolds) {
  const std::vector<stbi_uc> samples{10, 20, 30, 40};
  stbi_write_png("p.png", 1, 1, 4, samples.data(), 0);
  EXPECT_TRUE(refused(run({"darken", "--global", "1", "inout=p.png"}), {"p.png", "alpha"}));
  stbi_write_png("p.png", 1, 1, 3, samples.data(), 0);
  ASSERT_TRUE(succeeded(run({"darken", "--global", "1", "inout=p.png"})));
  EXPECT_THAT(picture("p.png"), ElementsAre(1, 1, 3, 5, 10, 15));
}

TEST_F(Command, ReadsNpyInFortranAndBigEndianOrder) {
  std::string big;
  std::vector<float> expected(24);
  for (int fortran = 0; fortran < 24; ++fortran) {
    const int c = fortran % 2 * 12 + fortran / 2 % 3 * 4 + fortran / 6;
    const std::string value = bytes_of<float>({expected[Size{c}] = static_cast<float>(c) + .1f});
    big.append(value.rbegin(), value.rend());
  }
  write("a.npy", npy(">f4", "(2L, 3L, 4L)", big, "True"));
  ASSERT_TRUE(succeeded(run({"scale", "--global", "24", "a.npy", "out=b.npy", "1"})));
  EXPECT_EQ(npy_values<float>("b.npy", "<f4", "(2, 3, 4)"), expected);
}

TEST_F(Command, RefusesBadFilesByNameAndKeepsTheOldOutput) {
  const std::string good = read_file("a.npy");
  const std::vector<stbi_uc> grey(64 * 64, 77);
  stbi_write_png("whole.png", 64, 64, 1, grey.data(), 0);
  stbi_write_jpg("whole.jpg", 64, 64, 1, grey.data(), 90);
  ASSERT_TRUE(succeeded(run({"scale", "--global", "192x64", "whole.jpg", "out=b.jpeg", "2"})));
  EXPECT_NEAR(picture("b.jpeg").back(), 154, 1);

  write("b.npy", "old");
  const auto cut = [](const std::string& bytes) { return bytes.substr(0, bytes.size() - 20); };
  for (const Words& file :
       std::vector<Words>{{"x.npy", cut(good), "cut short"},
                          {"x.npy", good.substr(0, 30), "cut short"},
                          {"x.npy", "", "cut short"},
                          {"x.npy", "1,2,3,4,5,6,7,8\n", "not a .npy"},
                          {"x.npy", npy("<f8", "(1,)", bytes_of<double>({1})), "float64"},
                          {"x.npy", npy("|O", "(1,)", ""), "type"},
                          {"x.npy", npy("<f4", "(-1,)", ""), "shape"},
                          {"x.npy", npy("<f4", "(4294967296, 4294967296)", ""), "too large"},
                          {"x.png", cut(read_file("whole.png")), "cut short"},
                          {"x.jpg", cut(read_file("whole.jpg")), "cut short"}}) {
    write(file[0], file[1]);
    EXPECT_TRUE(refused(run({"scale", file[0], "out=b.npy", "1"}), {"scale", "in)", file[0], file[2]}));
  }
  EXPECT_EQ(read_file("b.npy"), "old");
}

TEST_F(Command, RefusesBadArgumentsByParameter) {
  const std::vector<std::pair<Words, Words>> cases{
      {{"scale", "a.npy", "out=b.npy"}, {"3 arguments", "factor"}},
      {{"scale", "2", "out=b.npy", "1"}, {"in)", ".npy"}},
      {{"scale", "none.npy", "out=b.npy", "1"}, {"none.npy"}},
      {{"scale", "a.npy", "out=b.npy", "2,5"}, {"factor", "decimal"}},
      {{"scale", "a.npy", "out=b.npy", "1e50"}, {"factor", "range"}},
      {{"scale", "out=b.npy", "a.npy", "1"}, {"in)", "only reads"}},
      {{"scale", "--global", "6", "a.npy", "out=none/b.npy", "1"}, {"none/b.npy"}},
      {{"scale", "--global", "6", "a.npy", "out=b.png,6", "1"}, {"b.png", "height"}},
      {{"scale", "a.npy", "out=b.npy", "1", "--global", "-6"}, {"-6"}},
      {{"scale", "a.npy", "out=b.npy", "1", "--globl", "6"}, {"--globl"}},
      {{"ids", "out=b.npy", "1", "1"}, {"--global"}},
      {{"ids", "--global", "1", "out=b.npy", "128", "1"}, {"small", "range"}},
      {{"ids", "--global", "1", "out=b.npy", "1", "2.5"}, {"large", "whole"}},
      {{"scale", "a.npy", "out=b.npy", "1"}, {"--global 3x2", "--global 6"}},
      {{"absent"}, {"absent", "scale"}}};
  for (const auto& [words, parts] : cases) EXPECT_TRUE(refused(run(words), parts)) << parts[0];
  EXPECT_FALSE(std::filesystem::exists("b.npy"));
}

TEST_F(Command, ListsTheDevicesThatTheLibraryFinds) {
  const std::string text = command({"devices"}).out;
  const auto listed = nlohmann::json::parse(command({"devices", "--json"}).out).at("devices");
  ASSERT_EQ(listed.size(), devices().size());
  for (const auto& entry : listed) {
    const Device device = find_device(entry.at("id").get<std::string>());
    EXPECT_EQ(entry.at("max_group_size"), device.properties().max_group_size);
    EXPECT_EQ(entry.at("default"), device.id() == default_device().id());
    EXPECT_THAT(text, HasSubstr(device.name()));
  }
}

TEST_F(Command, SaysWhatToInstallWithoutDevices) {
  std::filesystem::create_directory("empty");
  const Outcome outcome = command({"devices"}, {"OCL_ICD_VENDORS=./empty/", "CUDA_VISIBLE_DEVICES=-1"});
  EXPECT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.out, HasSubstr("pocl"));
}

TEST_F(Command, TranslatesToStdoutOrAFile) {
  const Outcome outcome = command({"translate", "k.cl", "--to", "cuda"});
  EXPECT_THAT(outcome.out, testing::ContainsRegex("__global__ .*scale\\("));
  ASSERT_TRUE(succeeded(command({"translate", "k.cl", "--to", "cuda", "-o", "k.cu"})));
  EXPECT_EQ(read_file("k.cu"), outcome.out);
  EXPECT_TRUE(refused(command({"translate", "k.cl", "--to", "cuda", "-o", "./k.cl"}), {"source"}));
  write("bad.cl", "kernel void k() {\n  int x = ;\n}\n");
  EXPECT_TRUE(refused(command({"translate", "bad.cl", "--to", "cuda", "-o", "k.cu"}), {"bad.cl:2:11"}));
  EXPECT_EQ(read_file("k.cu"), outcome.out);
}

TEST_F(Command, ATranslationOfCudaRunsWithoutClang) {
  if (!has_clang()) GTEST_SKIP() << "Clang is not installed";
  write("k.cu", "template <class T, int N>\n__global__ void times(T* x) { x[threadIdx.x] *= N; }\n");
  const auto run_file = [](const std::string& file, const std::string& kernel, const std::string& count) {
    return command({"run", "--device", "opencl", "--check", file, kernel, "--global", count, "inout=a.npy"},
                   {"KERNWERK_CLANG=absent"});
  };
  EXPECT_TRUE(refused(run_file("k.cu", "times<float,4>", "6"), {"apt install clang"}));
  EXPECT_TRUE(refused(command({"translate", "k.cu", "--to", "opencl"}), {"--kernel 'times<float>'"}));
  EXPECT_TRUE(refused(command({"translate", "k.cl", "--to", "opencl"}), {"not CUDA C++"}));
  ASSERT_TRUE(succeeded(
      command({"translate", "k.cu", "--to", "opencl", "--kernel", "times<float,4>", "-o", "t.cl"})));
  ASSERT_TRUE(succeeded(run_file("t.cl", "times<float, 4>", "6")));
  EXPECT_THAT(npy_values<float>("a.npy", "<f4", "(2, 3)"), ElementsAre(4, 8, 12, 16, 20, 24));
  EXPECT_TRUE(refused(run_file("t.cl", "times<float,4>", "7"), {"k.cu:2", "index 6 of 'x'"}));
  EXPECT_TRUE(refused(run_file("t.cl", "times<int,4>", "6"), {"--kernel 'times<int,4>'"}));
}

TEST_F(Command, OclgrindFindsARaceAtItsLines) {
  if (!std::filesystem::exists("/usr/bin/oclgrind")) GTEST_SKIP() << "Oclgrind is not installed";
  write("race.cl", "kernel void k(global int* out) {\n  out[0] = get_global_id(0);\n}\n");
  const Outcome outcome =
      run_program({"/usr/bin/oclgrind", "--data-races", built_program("kernwerk"), "run", "race.cl", "k",
                   "--device", "opencl", "--no-check", "--global", "2", "out=b.npy"});
  EXPECT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.err, testing::ContainsRegex("data race.*line 2 .* of race.cl"));
}

TEST_F(Command, StartsOtherProgramsByName) {
  write("kernwerk-echo", "#!/bin/sh\nprintf '[%s]' \"$@\"\nexit 7\n");
  std::filesystem::permissions("kernwerk-echo", std::filesystem::perms::owner_all);
  const Outcome outcome =
      command({"echo", "a b", "--help"}, {"PATH=" + std::filesystem::current_path().string()});
  EXPECT_EQ(outcome.out, "[a b][--help]");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_TRUE(refused(command({"nonesuch"}), {"kernwerk-nonesuch"}));
  EXPECT_THAT(command({"--version"}).out, testing::MatchesRegex("kernwerk [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

}  // namespace
}  // namespace kernwerk::test
