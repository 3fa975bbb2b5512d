// kernwerk as a guest in a process.

#include <gmock/gmock.h>

#include <future>
#include <limits>

#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

class Guest : public DeviceTest {
 protected:
  std::string in_host(const std::string& host, std::vector<std::string> variables = {}) const {
    variables.push_back("KERNWERK_DEVICE=" + GetParam());
    const Outcome outcome = run_program({built_program("runtime_hosts"), host}, variables);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  /// Divisions that have no value come first. Those after them must be exact.
  template <class T>
  void expect_harmless_division(const std::string& type) const {
    constexpr T least = std::numeric_limits<T>::min(), most = std::numeric_limits<T>::max(),
                minus_one = T(-1);
    const std::vector<T> x{7, least, 0, 100, least, most, T(-7), least},
        y{0, minus_one, 0, 7, 1, minus_one, 2, 3};
    const Kernel divide = build(R"(kernel void divide(global const T* x, global const T* y, global T* out) {
      const size_t i = get_global_id(0), n = get_global_size(0);
      out[i] = x[i] / y[i];
      out[i + n] = x[i] % y[i];
      out[i + 2 * n] = out[i + 3 * n] = x[i];
      out[i + 2 * n] /= y[i];
      out[i + 3 * n] %= y[i];
    })",
                                {.defines = {{"T", type}}});
    const Buffer<T> out{context(), 4 * x.size()};
    queue().launch(divide, Range{type.ends_with('4') ? 2 : 8}, Buffer<T>{context(), x},
                   Buffer<T>{context(), y}, out);
    const std::vector<T> results = queue().read(out);
    for (std::size_t at = 0; at < results.size(); ++at) {
      const std::size_t i = at % 8;
      if (i < 3) continue;
      EXPECT_EQ(results[at], T(at / 8 % 2 == 0 ? x[i] / y[i] : x[i] % y[i])) << type << ' ' << at;
    }
  }
};

TEST_P(Guest, AChildForkedBeforeTheFirstCallWorks) { EXPECT_EQ(in_host("fork_first"), "4, status 0, 4, "); }

TEST_P(Guest, AChildForkedLaterGetsErrorsUnlessItCallsExec) {
  EXPECT_EQ(in_host("fork_later"), "status 0, 5, status 0, 4 3");
}

TEST_P(Guest, SignalHandlersStayTheHosts) {
  const ScratchFolder cache;
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(in_host("signals", {"KERNWERK_CACHE_DIR=" + cache.path().string()}), "4 untouched");
  }
}

TEST_P(Guest, DivisionWithoutAValueIsHarmless) {
  expect_harmless_division<std::int32_t>("int");
  expect_harmless_division<std::uint64_t>("ulong");
  expect_harmless_division<std::int8_t>("char4");
  expect_harmless_division<std::int64_t>("long4");
}

TEST_P(Guest, AnUnguardedKernelAndTheHostEachGetTheirOwnFault) {
#if defined(__x86_64__)
  if (is_pocl(device())) {
    EXPECT_EQ(in_host("divide"), "4 caught");
    return;
  }
#endif
  GTEST_SKIP() << "only PoCL on x86 traps";
}

TEST_P(Guest, ALimitOnMemoryIsAnError) {
  if (device().kind() != DeviceKind::cpu) GTEST_SKIP() << "only a CPU's memory is the process's own";
  const ScratchFolder cache;
  EXPECT_EQ(in_host("memory", {"KERNWERK_CACHE_DIR=" + cache.path().string()}),
            "refused refused refused 7 4");
}

TEST_P(Guest, ProcessesOnEmptyCachesCompileOnce) {
  if (!is_pocl(device())) GTEST_SKIP() << "only PoCL's cache needs turns";
  const ScratchFolder caches;
  std::vector<std::future<Outcome>> processes(4);
  for (auto& process : processes) {
    process = std::async(std::launch::async, [&] {
      return run_program(
          {built_program("runtime_scenarios"), "plain"},
          {"KERNWERK_DEVICE=" + GetParam(), "KERNWERK_CACHE_DIR=" + (caches.path() / "own").string(),
           "POCL_CACHE_DIR=" + (caches.path() / "pocl").string()});
    });
  }
  std::vector<std::string> outputs;
  outputs.reserve(processes.size());
  for (auto& process : processes) outputs.push_back(process.get().out);
  EXPECT_THAT(outputs, testing::UnorderedElementsAre("15 compiled", "15 cached", "15 cached", "15 cached"));
}

KERNWERK_ON_EVERY_DEVICE(Guest);

}  // namespace
}  // namespace kernwerk::test
