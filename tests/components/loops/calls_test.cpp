// What is checked at a call, and the ways to make one.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "loops/run/footprint.hpp"
#include "loops/versus_c.hpp"
#include "runtime/state.hpp"

namespace kernwerk::loop_tests {
namespace {

constexpr std::string_view functions = R"(
void add(int n, const float* a, const float* b, float* c) {
  for (int i = 0; i < n; i++) c[i] = a[i] + b[i];
}
void smooth(int h, int w, const float in[h][w], const float* weights, float out[h][w]) {
  for (int y = 1; y < h - 2; y++)
    for (int x = 0; x < w; x++) out[y][x] = weights[0] * in[y - 1][x] + weights[1] * in[y + 2][x];
}
void gather(int n, const int* at, const float* from, float* to) {
  for (int i = 0; i < n; i++) to[i] = at[i] < 0 ? from[i - 1] : from[at[i]];
}
void shorten(unsigned long n, float* a) {
  for (unsigned long i = 0; i < n - 1; i++) a[i] = 0;
}
void spread(int n, int step, float* a) {
  for (int i = 0; i < n; i++) a[i * step] = i;
}
void corner(int n, float* a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n - i; j++) a[i + j] += 1;
}
void shift(int n, const float* a, float* b) {
  for (int i = 0; i < n; i++) b[i] = a[i - 1];
}
void wave(int steps, int n, float* past, float* now, float* next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) next[i] = now[i] + past[i];
    float* spare = past;
    past = now;
    now = next;
    next = spare;
  }
}
float total(int n, const float* a) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += a[i];
  return sum;
}
)";

Loop function(const std::string& name) { return Loop::from_source(functions, {.function = name}); }

testing::AssertionResult is_wrong(const std::vector<std::string>& parts, const std::function<void()>& call) {
  return test::fails_with(ErrorKind::invalid_argument, parts, call);
}

class Calls : public test::DeviceTest {
 protected:
  Buffer<float> ones(int count) const {
    return {context(), std::vector(static_cast<std::size_t>(count), 1.F)};
  }
};
KERNWERK_ON_EVERY_DEVICE(Calls);

TEST_P(Calls, WrongArgumentsChangeNothing) {
  const Loop add = function("add");
  const Buffer<float> a = ones(10), c = ones(20);
  EXPECT_TRUE(is_wrong({"'a[i]' (line 3)", "element 10 of 'a', which has 10"},
                       [&] { add.run(queue(), 11, a, a, c); }));
  EXPECT_TRUE(is_wrong({"'c' is written, and overlaps 'b'"},
                       [&] { add.run(queue(), 10, a, c.view(9, 10), c.view(0, 10)); }));
  EXPECT_TRUE(is_wrong({"overlaps"}, [&] { add.run(queue(), 10, c, a, c); }));
  EXPECT_TRUE(is_wrong({"takes 4"}, [&] { add.run(queue(), 10, a, c); }));
  EXPECT_TRUE(is_wrong({"parameter 1", "out of the range"}, [&] { add.run(queue(), 1L << 32, a, a, c); }));
  EXPECT_TRUE(is_wrong({"parameter 3"}, [&] { add.run(queue(), 10, a, a.as<int>(), c); }));
  EXPECT_TRUE(is_wrong({"which has 0"}, [&] { add.run(queue(), 10, a, nullptr, c); }));
  EXPECT_TRUE(is_wrong({"returns void"}, [&] { add.result<float>(queue(), 10, a, a, c); }));
  EXPECT_TRUE(is_wrong({"returns float"}, [&] { function("total").result<double>(queue(), 10, a); }));
  EXPECT_TRUE(is_wrong({"'n - 1'", "wraps around"}, [&] { function("shorten").run(queue(), 0, c); }));
  EXPECT_TRUE(is_wrong({"element -1"}, [&] { function("shift").run(queue(), 10, a, c); }));
  EXPECT_TRUE(is_wrong({"overflows"}, [&] { function("spread").run(queue(), 5, 1 << 30, c); }));
  EXPECT_TRUE(
      is_wrong({"'a[i * step]'", "another may write"}, [&] { function("spread").run(queue(), 100, 0, c); }));
  EXPECT_TRUE(is_wrong({"element 20 of 'a'"}, [&] { function("corner").run(queue(), 21, c); }));
  EXPECT_EQ(queue().read(c), std::vector(20, 1.F));
}

TEST_P(Calls, OverlapIsJudgedByAddresses) {
  std::vector<float> host(2048, 1);
  const RegisteredBuffer<float> a{context(), borrow(host)}, b{context(), borrow(host)};
  const Loop add = function("add");
  EXPECT_TRUE(is_wrong({"'c' is written, and overlaps 'a'"},
                       [&] { add.run(queue(), 1024, a.view(0, 1024), ones(1024), b.view(1023, 1024)); }));
  add.run(queue(), 1024, a.view(0, 1024), b.view(0, 1024), b.view(1024, 1024)).wait();
  EXPECT_EQ(queue().read(b.view(1024, 1024)), std::vector(1024, 2.F));
}

TEST_P(Calls, ReverseTwentyBitsOfAnIndex) {
  std::string index = "0";
  for (int bit = 0; bit < 20; ++bit) index += fmt::format(" + i / {} % 2 * {}", 1 << bit, 1 << (19 - bit));
  const Loop reverse =
      Loop::from_source("void f(int n, int* a) { for (int i = 0; i < n; i++) a[" + index + "] = i; }");
  // Past 2^20 the places repeat, and the later value must win.
  const int size = 1 << 20, count = size + 1001;
  const Buffer<int> a{context(), size};
  reverse.run(queue(), count, a);
  std::vector<int> expected(size);
  for (int i = 0; i < count; ++i) {
    std::size_t place = 0;
    for (int bit = 0; bit < 20; ++bit) place = 2 * place + (i >> bit & 1);
    expected[place] = i;
  }
  EXPECT_TRUE(queue().read(a) == expected);
}

TEST_P(Calls, TakeViewsOfOneBufferAndWaitForEvents) {
  const Buffer<float> all{context(), 2003};
  const Queue other{context()};
  const Event filled = other.fill(all.view(0, 1001), 2);
  const Loop add = function("add");
  add.run(queue(), {.after = {filled}}, 1001, all.view(0, 1001), all.view(0, 1001), all.view(1001, 1001))
      .wait();
  add.run(queue(), -5, nullptr, nullptr, nullptr);
  std::vector expected(2003, 0.F);
  std::fill_n(std::fill_n(expected.begin(), 1001, 2.F), 1001, 4.F);
  EXPECT_EQ(queue().read(all), expected);
}

TEST_P(Calls, PassThreeBuffersRound) {
  const Buffer<float> a = ones(1), b = ones(1), c = ones(1);
  const Loop wave = function("wave");
  EXPECT_TRUE(is_wrong({"of 'next', which has 1"}, [&] { wave.run(queue(), 5, 2, ones(2), ones(2), c); }));
  wave.run(queue(), 5, 1, a, b, c);
  EXPECT_EQ((std::vector{queue().read(a)[0], queue().read(b)[0], queue().read(c)[0]}),
            (std::vector{13.F, 5.F, 8.F}));
}

TEST_P(Calls, CheckSubscriptsThatDependOnTheData) {
  const Loop gather = function("gather");
  const Buffer<float> from{context(), std::vector{5.F, 6.F, 7.F}}, to{context(), 3};
  const auto run = [&](const std::vector<int>& at) {
    gather.run(queue(), 3, Buffer{context(), at}, from, to);
  };
  run({2, -1, 1});
  EXPECT_EQ(queue().read(to), (std::vector{7.F, 5.F, 6.F}));
  EXPECT_TRUE(test::fails_with(ErrorKind::fault, {"source:10", "from"}, [&] { run({0, 3, 0}); }));
  EXPECT_TRUE(test::fails_with(ErrorKind::fault, {"source:10", "from"}, [&] { run({-1, 0, 0}); }));
}

TEST_P(Calls, AGroupSharesOutRowsAndSums) {
  const bool is_cpu = device().kind() == DeviceKind::cpu;
  if (is_cpu && device().properties().compute_units < 2) GTEST_SKIP() << "the CPU has one core";
  const DeviceGroup group{is_cpu ? sub_devices(device(), {1, 1}) : find_devices("all")};
  const int h = is_cpu ? 301 : 9001, w = 1009;
  std::vector<float> in(static_cast<std::size_t>(h * w)), out(in.size(), -1), expected = out;
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = static_cast<float>(i * i % 7) - 2;
  for (std::size_t i = w; i < in.size() - 2 * w; ++i) expected[i] = 2 * in[i - w] + 3 * in[i + 2 * w];
  const Loop smooth = function("smooth");
  const std::array weights{2.F, 3.F};
  const GroupReport report = smooth.run(group, h, w, in, weights, out);
  EXPECT_TRUE(out == expected);
  std::size_t rows = 0, chunks = 0;
  for (const DeviceShare& share : report.shares) {
    rows += share.items;
    chunks += share.chunks;
    EXPECT_GT(share.items, 0);
  }
  EXPECT_EQ(rows, h - 3);
  EXPECT_GT(chunks, 1);
  EXPECT_EQ(function("total").result<float>(group, in.size(), in), std::accumulate(in.begin(), in.end(), 0.));

  EXPECT_TRUE(is_wrong({"overlaps"}, [&] { smooth.run(group, h, w, in, weights, in); }));
  EXPECT_TRUE(is_wrong({"const"}, [&] { smooth.run(group, h, w, in, weights, std::as_const(out)); }));
  EXPECT_TRUE(is_wrong({"would reach"}, [&] { smooth.run(group, h + 1, w, in, weights, out); }));
  EXPECT_TRUE(is_wrong({"host arrays"}, [&] { smooth.run(group, h, w, in, ones(2), out); }));
}

/// Runs nothing.
class IdleCall : public loops::Call {
 public:
  using Call::Call;
  bool start(const loops::Task&) override { return false; }
  void swap(const loops::Object&, const loops::Object&) override {}
  void read(const loops::Object&, void*) override {}
};

// A CPU works in place, so there a wrong halo would go unseen.
TEST_P(Calls, AChunkTakesItsRowsAndTheirHalo) {
  const Loop smooth = function("smooth");
  const int h = 50, w = 10;
  const Buffer<float> in = ones(500), weights = ones(2), out = ones(500);
  const std::array arguments{detail::argument(h), detail::argument(w), detail::argument(in),
                             detail::argument(weights), detail::argument(out)};
  const IdleCall call{detail::Access::state(smooth), queue(), arguments, {}};
  const loops::Launcher launcher{call, *call.plan.tasks.at(0)};
  const loops::Footprints footprints{call, *call.plan.tasks.at(0), launcher.trips(), false};
  ASSERT_EQ(footprints.cut_axis(), 1);
  const auto spans = [&](std::size_t parameter) {
    const loops::Footprint found = footprints.of(*call.loop.routine.parameters[parameter], 500, {1, 20, 5});
    return std::vector<std::size_t>{found.touched.first, found.touched.end, found.written.size(),
                                    found.is_overwritten};
  };
  EXPECT_EQ(spans(2), (std::vector<std::size_t>{200, 280, 0, false}));
  EXPECT_EQ(spans(3), (std::vector<std::size_t>{0, 2, 0, false}));
  EXPECT_EQ(spans(4), (std::vector<std::size_t>{210, 260, 50, true}));
}

TEST_P(Calls, FromTheCommandAndTheExample) {
  const std::string command = test::built_program("kernwerk");
  if (!std::filesystem::exists(command)) GTEST_SKIP() << "the command is not built";
  const test::ScratchFolder folder;
  const std::string file = folder.write("loops.c", functions), a = folder.path() / "a.npy",
                    c = folder.path() / "c.npy";
  const auto run = [&](std::vector<std::string> words) {
    words.insert(words.begin(), command);
    const test::Outcome outcome = test::run_program(words, {"KERNWERK_DEVICE=" + GetParam()});
    return std::to_string(outcome.status) + outcome.out + outcome.err;
  };
  const auto says = [](const std::string& text, char status, const std::string& words) {
    return testing::AssertionResult{text[0] == status && text.find(words) != text.npos} << text;
  };
  EXPECT_TRUE(says(run({"loops", file, "add"}), '0',
                   "line 3, loop over i: work-items in dimension 0 [add_1]\n\n__kernel void add_1("));
  EXPECT_TRUE(says(
      run({"loops",
           folder.write("bad.c", "void f(int n, int* a) { for (int i = 0; i < n; i++) a[i + 1] = a[i]; }")}),
      '1', "bad.c:1:"));
  EXPECT_TRUE(says(run({"run", file, "spread", "4", "2", "out=" + a}), '0', "float32 (7)"));
  EXPECT_TRUE(says(run({"run", file, "add", "8", a, a, "out=" + c}), '1', "which has 7"));
  EXPECT_FALSE(std::filesystem::exists(c));
  EXPECT_TRUE(says(run({"run", file, "total", "7", a, "--device", GetParam() + "," + GetParam()}), '0',
                   "returned 6\n"));

  const std::string example = test::built_program("vector_add_loop");
  const test::Outcome outcome = test::run_program({example}, {"KERNWERK_DEVICE=" + GetParam()});
  EXPECT_TRUE(
      says(std::to_string(outcome.status) + outcome.out + outcome.err, '0', "1000003 of 1000003 sums are 3"));
}

}  // namespace
}  // namespace kernwerk::loop_tests
