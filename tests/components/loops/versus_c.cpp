#include "loops/versus_c.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "algo/common/forced.hpp"
#include "loops/run/state.hpp"
#include "runtime/state.hpp"
#include "support/files.hpp"

namespace kernwerk::loop_tests {
namespace {

struct Data {
  Data() {
    std::minstd_rand random{7};
    for (std::size_t i = 0; i < x.size(); ++i) {
      a[i] = static_cast<unsigned>(random() * 2);
      b[i] = static_cast<unsigned>(random());
      x[i] = static_cast<float>(random() % 17) - 8;
    }
  }

  std::vector<unsigned> a = std::vector<unsigned>(8192), b = a;
  std::vector<float> x = std::vector<float>(8192);
  long result = 0;
};

void compare(HostLibrary::Function* host, const Sizes& sizes,
             const std::function<void(int, int, Data&)>& run) {
  static const Data start;
  for (const auto& [n, m] : sizes) {
    SCOPED_TRACE(fmt::format("n = {}, m = {}", n, m));
    Data expected = start, found = start;
    expected.result = host(n, m, expected.a.data(), expected.b.data(), expected.x.data());
    run(n, m, found);
    ASSERT_EQ(found.result, expected.result);
    ASSERT_TRUE(found.a == expected.a)
        << "a[" << std::ranges::mismatch(found.a, expected.a).in1 - found.a.begin() << ']';
    ASSERT_TRUE(found.b == expected.b)
        << "b[" << std::ranges::mismatch(found.b, expected.b).in1 - found.b.begin() << ']';
    ASSERT_TRUE(found.x == expected.x)
        << "x[" << std::ranges::mismatch(found.x, expected.x).in1 - found.x.begin() << ']';
  }
}

}  // namespace

HostLibrary::HostLibrary(std::string_view source) {
  const test::ScratchFolder folder;
  const std::string library = folder.path() / "host.so";
  const test::Outcome outcome = test::run_program(
      {"/usr/bin/env", "cc", "-shared", "-fPIC", "-o", library, folder.write("host.c", source), "-lm"});
  if (outcome.status != 0) throw std::runtime_error{outcome.err};
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (!handle) throw std::runtime_error{dlerror()};
  library_.reset(handle, dlclose);
}

HostLibrary::Function* HostLibrary::function(const std::string& name) const {
  return reinterpret_cast<Function*>(dlsym(library_.get(), name.c_str()));
}

bool is_oclgrind(const Device& device) { return device.name().find("Oclgrind") != std::string::npos; }

bool is_slow_to_build(const Device& device) {
  return device.kind() == DeviceKind::cpu && !is_oclgrind(device) &&
         environment("KERNWERK_TEST_NESTS").empty();
}

void expect_as_host(const Queue& queue, const Loop& loop, HostLibrary::Function* host, const Sizes& sizes) {
  const Context& context = queue.context();
  std::vector<std::string> forms{""};
  const bool is_real_cpu = context.device().kind() == DeviceKind::cpu && !is_oclgrind(context.device());
  if (!test::leaves_out(is_real_cpu, "forced forms, slow to build for a CPU"))
    forms = {"items", "teams", "blocks"};
  if (std::ranges::none_of(detail::Access::state(loop).first_plan().tasks, &loops::Task::has_team))
    std::erase(forms, "teams");
  for (const std::string& form : forms) {
    SCOPED_TRACE("forced form: " + form);
    const Forced forced{"loops", form};
    compare(host, sizes, [&](int n, int m, Data& data) {
      const Buffer<unsigned> a{context, data.a}, b{context, data.b};
      const Buffer<float> x{context, data.x};
      data.result = loop.result<long>(queue, n, m, a, b, x);
      queue.read(a, data.a);
      queue.read(b, data.b);
      queue.read(x, data.x);
    });
  }
}

void expect_as_host(const DeviceGroup& group, const Loop& loop, HostLibrary::Function* host,
                    const Sizes& sizes) {
  compare(host, sizes, [&](int n, int m, Data& data) {
    data.result = loop.result<long>(group, n, m, data.a, data.b, data.x);
  });
}

}  // namespace kernwerk::loop_tests
