#include <gmock/gmock.h>

#include "runtime/library.hpp"
#include "runtime/state.hpp"
#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using testing::ElementsAre;

class Programs : public DeviceTest {
 protected:
  int result_of(const Program& program) const {
    const Buffer<int> out{context(), 1};
    queue().launch(program.kernel("answer"), Range{1}, out);
    return queue().read(out)[0];
  }

  ScratchFolder folder;
};

TEST_P(Programs, AnEditedHeaderOrDefineRebuilds) {
  const auto file = folder.write("main.cl",
                                 "#include \"near.h\"\n#include <far.h>\n"
                                 "kernel void answer(global int* out) { *out = NEAR + FAR + GIVEN; }");
  folder.write("near.h", "#define NEAR 1");
  folder.write("other place/far.h", "#define FAR 20");
  ProgramOptions options{.defines = {{"GIVEN", "(100 + 200)"}},
                         .include_paths = {folder.path() / "other place"}};
  EXPECT_EQ(result_of(Program::from_file(context(), file, options)), 321);

  const std::size_t compiled = compile_count();
  EXPECT_EQ(result_of(Program::from_file(context(), file, options)), 321);
  EXPECT_EQ(compile_count(), compiled);

  folder.write("other place/far.h", "#define FAR 30");
  EXPECT_EQ(result_of(Program::from_file(context(), file, options)), 331);
  options.defines["GIVEN"] = "0";
  EXPECT_EQ(result_of(Program::from_file(context(), file, options)), 31);
  EXPECT_EQ(compile_count(), compiled + 2);
}

TEST_P(Programs, AFileAsWindowsSavesIt) {
  const auto file = folder.write("Größe \"µ\"/κ.cl",
                                 "\xEF\xBB\xBF// Maße in µm\r\n#define VALUE \\\r\n 42\r\n"
                                 "kernel void answer(global int* out) { /* ✓ */\r\n *out = VALUE;\r\n}\r\n");
  EXPECT_EQ(result_of(Program::from_file(context(), file)), 42);
}

TEST_P(Programs, ABuildErrorGivesFileLineAndColumn) {
  const auto header = folder.write("broken.h", "\nint f(void) { return missing; }\n");
  const auto file =
      folder.write("main.cl", "kernel void answer(global int* out) {\n\n    *out = nowhere;\n}\n");
  const auto includer = folder.write("includer.cl", "#include \"broken.h\"\n");
  const ProgramOptions options{.defines = {{"A", "1"}, {"B", "2"}}};
  EXPECT_TRUE(fails_with(ErrorKind::build, {file.string() + ":3:12", "nowhere"},
                         [&] { Program::from_file(context(), file, options); }));
  EXPECT_TRUE(fails_with(ErrorKind::build, {"broken.h:2:22", "missing"},
                         [&] { Program::from_file(context(), includer); }));
}

TEST_P(Programs, MissingThingsAreNamed) {
  const Program program =
      Program::from_source(context(), "kernel void one(void) {} kernel void two(void) {}");
  EXPECT_THAT(program.kernel_names(), ElementsAre("one", "two"));
  EXPECT_TRUE(fails_with(ErrorKind::not_found, {"'three'", "one, two"}, [&] { program.kernel("three"); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::not_found, {"absent.cl"}, [&] { Program::from_file(context(), "absent.cl"); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::io, {"directory"}, [&] { Program::from_file(context(), folder.path()); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::unsupported, {"ConstantBuffer"}, [&] { program.variable<int>("table"); }));
}

TEST_P(Programs, ADefineStaysOneDefine) {
  const auto refuses = [&](const std::string& name, const std::string& value) {
    return fails_with(ErrorKind::invalid_argument, {"define"}, [&] {
      Program::from_source(context(), "", {.defines = {{name, value}}});
    });
  };
  EXPECT_TRUE(refuses("A", "1\n#define B 2"));
  EXPECT_TRUE(refuses("A", "1\\"));
  EXPECT_TRUE(refuses("A -DB", "1"));
  EXPECT_TRUE(refuses("", "1"));
}

TEST_P(Programs, WhatOnlyTheDriverCanReadStillRuns) {
  if (device().backend() != Backend::opencl) GTEST_SKIP() << "only OpenCL has a compiler of its own";
  // Clang's `?:` with two operands is no part of OpenCL C.
  const Program program =
      Program::from_source(context(), R"(
    typedef float real;
    typedef struct { int a, b; } Pair;
    kernel void scale(global real* data, real factor, Pair pair) {
      __typeof__(factor) sum = (pair.a + pair.b) ?: 1;
      data[get_global_id(0)] = data[get_global_id(0)] * factor + sum + OFFSET;
    })",
                           {.defines = {{"OFFSET", "(40 + 60)"}}, .flags = {"-driver-only"}});
  const Kernel scale = program.kernel("scale");
  ASSERT_EQ(detail::Access::state(scale).function->translation, nullptr);

  struct Pair {
    int a, b;
  };
  const Buffer<float> data{context(), std::vector{1.F, 2.F, 3.F, 4.F, 5.F}};
  queue().launch(scale, Range{3}, data.view(1, 3), 2, Pair{10, 20});
  EXPECT_THAT(queue().read(data), ElementsAre(1, 134, 136, 138, 5));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"scale", "data", "int"},
                         [&] { queue().launch(scale, Range{3}, data.as<int>(), 2, Pair{}); }));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"scale", "pair"},
                         [&] { queue().launch(scale, Range{3}, data, 2, 3); }));
}

TEST_P(Programs, ObjectsKeepAliveWhatTheyNeed) {
  std::optional<Queue> own{std::in_place, Context{device()}};
  const Buffer<int> out{own->context(), 1};
  const Event event =
      own->launch(Program::from_source(own->context(), "kernel void answer(global int* out) { *out = 42; }")
                      .kernel("answer"),
                  Range{1}, out);
  EXPECT_THAT(own->read(out), ElementsAre(42));
  own.reset();
  EXPECT_TRUE(event.done());
}

KERNWERK_ON_EVERY_DEVICE(Programs);

TEST(Devices, AreListedWithTheirPlatformsAndFoundById) {
  std::size_t count = 0;
  for (const Platform& platform : platforms()) {
    EXPECT_TRUE(!platform.devices.empty() || !platform.problem.empty()) << platform.name;
    for (const Device& device : platform.devices) {
      ++count;
      EXPECT_EQ(find_device(device.id()), device);
      EXPECT_EQ(device.backend(), platform.backend);
      EXPECT_GT(device.properties().compute_units, 0);
      EXPECT_GE(device.properties().memory_bytes, device.properties().max_allocation_bytes);
    }
  }
  ASSERT_EQ(devices().size(), count);
  EXPECT_TRUE(fails_with(ErrorKind::not_found, {"'opencl:99'", devices().at(0).id()},
                         [] { find_device("opencl:99"); }));
}

}  // namespace
}  // namespace kernwerk::test
