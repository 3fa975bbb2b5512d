#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <thread>

#include <kernwerk/native.hpp>

#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using testing::ElementsAre;

testing::AssertionResult is_cancelled(const Event& event, const std::string& message) {
  return fails_with(ErrorKind::fault, {message}, [&] { event.wait(); });
}

class UserEvents : public DeviceTest {
 protected:
  /// Appends a decimal digit to a number, so that the number tells what ran, and in which order.
  Event append(const Queue& on, const Buffer<int>& number, int digit, std::vector<Event> after = {}) {
    if (!append_) append_ = build("kernel void append(global int* n, int digit) { *n = *n * 10 + digit; }");
    return on.launch(*append_, Range{1}, LaunchOptions{std::move(after)}, number, digit);
  }

  Buffer<int> zero() const { return {context(), 1}; }
  int value_of(const Buffer<int>& number) const { return Queue{context()}.read(number)[0]; }

 private:
  std::optional<Kernel> append_;
};

TEST_P(UserEvents, HoldBackACommandAndThoseBehindIt) {
  for (const bool timing : {false, true}) {
    const Queue held{context(), {.timing = timing}}, other{context()};
    const Buffer<int> number = zero();
    const UserEvent gate;
    const Event before = append(held, number, 1);
    const Event first = append(held, number, 2, {gate});
    const Event grouped = assign(held, number, number * 10 + 3);
    held.call([] {});
    append(other, number, 4, {held.marker()});
    Download<int> download = other.read_async(number);

    before.wait();
    EXPECT_FALSE(gate.event().done() || first.done() || grouped.done());
    // On CUDA, freeing memory waits for the whole device.
    EXPECT_EQ(value_of(Buffer<int>{context(), std::vector{7}}), 7);
    EXPECT_EQ(value_of(number), 1);
    EXPECT_TRUE(gate.complete());
    EXPECT_FALSE(gate.complete() || gate.fail("too late"));
    other.finish();
    EXPECT_THAT(download.get(), ElementsAre(1234));
    EXPECT_TRUE(first.done() && gate.event().done());
    if (timing) {
      EXPECT_LT(first.seconds() + grouped.seconds(), 60);
    }
    append(held, number, 5, {gate}).wait();
    EXPECT_EQ(value_of(number), 12345);
  }
}

TEST_P(UserEvents, EndABlockingCallFromAnotherThread) {
  const Buffer<int> number = zero();
  const UserEvent gate;
  append(queue(), number, 6, {gate});
  auto read = std::async(std::launch::async, [&] { return queue().read(number); });
  EXPECT_EQ(read.wait_for(std::chrono::milliseconds{20}), std::future_status::timeout);
  gate.complete();
  EXPECT_THAT(read.get(), ElementsAre(6));
}

TEST_P(UserEvents, AFailureCancelsCommandsUpToTheNextWait) {
  const Queue other{context()};
  const Buffer<int> number = zero();
  const UserEvent gate, never;
  append(queue(), number, 1);
  const Event waiting = append(queue(), number, 2, {gate});
  append(queue(), number, 3, {never});
  const Event elsewhere = append(other, number, 4, {waiting});
  EXPECT_TRUE(gate.fail("no input"));
  append(queue(), number, 5);
  // A cancelled command ends only after the work before it.
  EXPECT_TRUE(fails_with(ErrorKind::fault, {"no input"}, [&] {
    while (!waiting.done()) std::this_thread::yield();
  }));
  EXPECT_TRUE(fails_with(ErrorKind::fault, {"no input"}, [&] { queue().read(number); }));
  append(queue(), number, 6);
  EXPECT_THAT(queue().read(number), ElementsAre(16));

  for (const Event& event : {gate.event(), waiting, elsewhere}) EXPECT_TRUE(is_cancelled(event, "no input"));
  EXPECT_TRUE(is_cancelled(append(other, number, 7, {gate}), "no input"));
  append(other, number, 8);
  EXPECT_THAT(other.read(number), ElementsAre(168));
}

TEST_P(UserEvents, HoldUpNothingElseInAnOutOfOrderQueue) {
  const Queue loose{context(), {.out_of_order = true}};
  const std::vector<UserEvent> gates(9);  // More than the queue has streams.
  std::vector<Buffer<int>> numbers;
  std::vector<Event> ends;
  for (const UserEvent& gate : gates) {
    numbers.push_back(zero());
    ends.push_back(append(loose, numbers.back(), 2, {append(loose, numbers.back(), 1, {gate})}));
  }
  const Buffer<int> free = zero();
  EXPECT_THAT(loose.read(free, {.after = {append(loose, free, 3)}}), ElementsAre(3));
  for (std::size_t i = gates.size(); i-- > 2;) {
    gates[i].complete();
    EXPECT_THAT(loose.read(numbers[i], {.after = {ends[i]}}), ElementsAre(12));
  }

  const Event barrier = loose.barrier();
  const UserEvent late;
  const Event behind = append(loose, numbers[0], 3, {late});
  late.complete();
  gates[1].complete();
  EXPECT_FALSE(barrier.done() || behind.done());
  gates[0].complete();
  loose.finish();
  EXPECT_EQ(value_of(numbers[0]), 123);

  const UserEvent bad, good;
  append(loose, free, 9, {bad});
  const Event spared = append(loose, free, 4, {good});
  bad.fail("bad luck");
  good.complete();
  spared.wait();
  EXPECT_TRUE(fails_with(ErrorKind::fault, {"bad luck"}, [&] { loose.finish(); }));
  EXPECT_THAT(loose.read(free), ElementsAre(34));
}

TEST_P(UserEvents, RandomGraphsRunInAnAllowedOrder) {
  std::mt19937 random{5};
  const std::array queues{Queue{context()}, Queue{context(), {.out_of_order = true}},
                          Queue{Context{device()}}};
  for (int round = 0; round < 20; ++round) {
    std::vector<UserEvent> gates(4);
    std::vector<Event> events{gates.begin(), gates.end()};
    std::array<std::atomic<bool>, 24> happened{};
    std::atomic<int> early = 0;
    while (events.size() < happened.size()) {
      const std::size_t own = events.size(), a = random() % own, b = random() % own;
      const auto work = [&, own, a, b] {
        early += happened[a] && happened[b] ? 0 : 1;
        happened[own] = true;
      };
      events.push_back(queues[random() % queues.size()].call(work, {{events[a], events[b]}}));
    }
    {
      std::vector<std::jthread> deciders;
      for (std::size_t i = 0; i < gates.size(); ++i) {
        deciders.emplace_back([&, i] {
          happened[i] = true;
          gates[i].complete();
        });
      }
      for (const Queue& each : queues) each.finish();
    }
    EXPECT_EQ(early, 0);
    for (const std::atomic<bool>& each : happened) EXPECT_TRUE(each);
  }
}

TEST_P(UserEvents, NeitherTheirEndNorTheirQueuesHangs) {
  const Buffer<int> number = zero();
  const Event dropped = append(queue(), number, 1, {UserEvent{}});
  EXPECT_TRUE(is_cancelled(dropped, "destroyed before it was completed"));

  const UserEvent gate;
  Event last;
  {
    const Queue brief{context()};
    const Buffer<int> temporary = brief.temporary<int>(1);
    brief.fill(temporary, 4, {{gate}});
    append(brief, temporary, 2);
    last = brief.copy(temporary, number);
  }
  gate.complete();
  last.wait();
  EXPECT_EQ(value_of(number), 42);
}

TEST_P(UserEvents, AReplayMayWaitForThemButNotARecording) {
  const Buffer<int> number = zero();
  const UserEvent good, bad;
  const Recording step = queue().record([&](Queue& recorder) {
    EXPECT_TRUE(
        fails_with(ErrorKind::unsupported, {"recording", "undecided"}, [&] { recorder.marker({{good}}); }));
    append(recorder, number, 1);
  });
  queue().replay(step, {{good}});
  const Event cancelled = queue().replay(step, {{bad}});
  bad.fail("skipped");
  good.complete();
  EXPECT_TRUE(is_cancelled(cancelled, "skipped"));
  queue().replay(step);
  EXPECT_THAT(queue().read(number), ElementsAre(11));
}

TEST_P(UserEvents, AReplayBehindAHeldOneHoldsUpNoOtherCommand) {
  const Queue loose{context(), {.out_of_order = true}};
  const Buffer<int> number = zero();
  const Recording step = queue().record([&](Queue& recorder) { append(recorder, number, 1); });
  const UserEvent gate;
  loose.replay(step, {{gate}});
  for (int i = 0; i < 6; ++i) loose.replay(step);  // As many as the queue has streams.
  const Event free = append(loose, zero(), 2);
  auto waited = std::async(std::launch::async, [&] { free.wait(); });
  EXPECT_EQ(waited.wait_for(std::chrono::seconds{60}), std::future_status::ready);
  gate.complete();
  loose.finish();
  EXPECT_EQ(value_of(number), 1111111);
}

TEST_P(UserEvents, AnotherQueueMayFillTheTemporaryThatAHeldCommandWaitsFor) {
  const Queue uploads{context()};
  queue().fill(queue().temporary<int>(1), 9);
  const Buffer<int> input = queue().temporary<int>(1);  // The same memory.
  const UserEvent arrived;
  append(queue(), input, 2, {arrived});
  auto written = std::async(std::launch::async, [&] { uploads.write(input, std::vector{4}); });
  EXPECT_EQ(written.wait_for(std::chrono::seconds{60}), std::future_status::ready);
  arrived.complete();
  written.get();
  EXPECT_THAT(queue().read(input), ElementsAre(42));
}

TEST_P(UserEvents, HeldCommandsLetGoOfTheirObjectsWithoutAWait) {
  const auto token = std::make_shared<int>();
  std::atomic<int> calls = 0;
  for (int i = 1; i <= 400; ++i) {
    const UserEvent gate;
    queue().call([token, &calls] { ++calls; }, {{gate}});
    gate.complete();
    while (calls < i) std::this_thread::yield();
  }
  EXPECT_LT(token.use_count(), 300);
  queue().finish();
}

TEST_P(UserEvents, AnAdoptedQueueRefusesUndecidedOnes) {
  const Queue adopted = device().backend() == Backend::cuda
                            ? native::adopt_cuda_stream(context(), native::cuda_stream(queue()))
                            : native::adopt_opencl_queue(context(), native::opencl_queue(queue()));
  const UserEvent gate;
  EXPECT_TRUE(fails_with(ErrorKind::unsupported, {"adopted"}, [&] { adopted.marker({{gate}}); }));
  gate.complete();
  adopted.marker({{gate}}).wait();
}

TEST_P(UserEvents, ACallbackMayCallKernwerk) {
  const Buffer<int> number = zero();
  const UserEvent start, called, doomed;
  const Queue other{context()};
  std::promise<std::string> message;
  other.marker({{doomed}}).when_done([&](const Error* failure) {
    message.set_value(failure ? failure->what() : "");
  });
  append(queue(), number, 1, {start}).when_done([&](const Error* failure) {
    EXPECT_EQ(failure, nullptr);
    append(Queue{context()}, number, value_of(number) + 1);
    called.complete();
  });
  append(queue(), number, 3, {called});
  start.complete();
  EXPECT_THAT(queue().read(number), ElementsAre(123));
  doomed.fail("doomed");
  EXPECT_EQ(message.get_future().get(), "doomed");
  drain();
}

TEST_P(UserEvents, DrainingRunsEveryCallbackAndFailsWhatIsLeft) {
  std::vector<std::string> notices;
  const NoticeHandler before = set_notice_handler([&](std::string_view line) { notices.emplace_back(line); });
  const Queue other{context()};
  const Buffer<int> number = zero();
  const UserEvent by_callback, never;
  append(other, number, 1, {by_callback});
  const Event stuck = append(other, number, 2, {never});
  stuck.when_done([](const Error* failure) { throw std::logic_error{failure ? "told" : "not told"}; });
  queue()
      .call([] { std::this_thread::sleep_for(std::chrono::milliseconds{20}); })
      .when_done(
          [&](const Error*) { queue().marker().when_done([&](const Error*) { by_callback.complete(); }); });
  drain();
  set_notice_handler(before);
  EXPECT_THAT(notices, ElementsAre("an event's callback failed: told"));
  EXPECT_TRUE(is_cancelled(stuck, "drained"));
  EXPECT_THAT(other.read(number), ElementsAre(1));
}

TEST_P(UserEvents, AnUndecidedOneDoesNotDelayTheExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, since drivers do not survive a fork.
  const auto leave = [&] {
    const UserEvent never;
    queue().fill(zero(), 1, {{never}}).when_done([](const Error* failure) {
      std::fputs(failure ? failure->what() : "ran", stderr);
    });
    std::exit(0);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "still undecided");
}

KERNWERK_ON_EVERY_DEVICE(UserEvents);

}  // namespace
}  // namespace kernwerk::test
