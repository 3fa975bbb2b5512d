#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cstring>
#include <numeric>

#include "runtime/state.hpp"
#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using testing::Each;
using testing::ElementsAre;

template <class B>
concept TakesBracedSize = requires(Context context) {
  B{context, {3}};
};
static_assert(!TakesBracedSize<Buffer<float>> && !TakesBracedSize<Buffer<int>> &&
              !TakesBracedSize<PinnedBuffer<int>>);

std::vector<int> counting(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

class Buffers : public DeviceTest {
 protected:
  Kernel twice() const { return build("kernel void twice(global int* a) { a[get_global_id(0)] *= 2; }"); }

  /// Everything that a Buffer does, on memory that holds 0, 1, 2 and so on.
  void check_host_buffer(const HostBuffer<int>& host) const {
    ASSERT_EQ(host.size(), 101);
    host[0] = 50;
    queue().launch(twice(), Range{100}, host);
    queue().fill(host.view(1, 2), 0x01020304);
    const Buffer<int> device{context(), 101};
    queue().write_async(device, host);
    queue().read_async(device.view(98, 3), host.view(3, 3));
    queue().copy(host.view(3, 3), host.view(4, 3)).wait();
    EXPECT_THAT(std::span(host.data(), 8), ElementsAre(100, 0x01020304, 0x01020304, 196, 196, 198, 100, 14));
    EXPECT_EQ(queue().read(host)[7], 14);
  }
};

TEST_P(Buffers, RoundTripAtEverySize) {
  for (const std::size_t size : {0U, 1U, 3U, 257U, 65537U}) {
    const std::vector<int> values = counting(size);
    const Buffer<int> buffer{context(), values};
    EXPECT_EQ(buffer.size(), size);
    EXPECT_EQ(queue().read(buffer), values);
    const Buffer<int> other{context(), size, uninitialized};
    queue().copy(buffer, other);
    EXPECT_EQ(queue().read_async(other).get(), values);
    queue().fill(other, -7);
    EXPECT_THAT(queue().read(other), Each(-7));
    EXPECT_EQ(queue().map(other).size(), size);
  }
}

TEST_P(Buffers, StartAsZerosInMemoryThatWasUsed) {
  for (int round = 0; round < 3; ++round) {
    const Buffer<char> buffer{context(), 4099};
    EXPECT_THAT(queue().read(buffer), Each(0));
    queue().fill(buffer, 1).wait();
  }
}

TEST_P(Buffers, ViewsShareAndOutliveTheirBuffer) {
  Buffer<int> whole{context(), counting(10)};
  const Buffer<int> part = whole.view(3, 5).view(1, 3);
  queue().fill(part.view(1, 1), 99);
  EXPECT_THAT(queue().read(whole), ElementsAre(0, 1, 2, 3, 4, 99, 6, 7, 8, 9));
  whole = {};
  EXPECT_THAT(queue().read(part), ElementsAre(4, 99, 6));
  EXPECT_THAT(queue().read(whole), testing::IsEmpty());
  EXPECT_THAT(queue().read(part.view(1, 1).as<std::uint16_t>()), ElementsAre(99, 0));
}

TEST_P(Buffers, BadSizesAreRefused) {
  const Buffer<int> buffer{context(), 10};
  const auto invalid = ErrorKind::invalid_argument;
  EXPECT_TRUE(fails_with(invalid, {"negative", "-1"}, [&] { return Buffer<int>{context(), -1}; }));
  EXPECT_TRUE(fails_with(invalid, {"3 elements from 8", "10"}, [&] { buffer.view(8, 3); }));
  EXPECT_TRUE(fails_with(invalid, {"view"}, [&] { buffer.view(2, SIZE_MAX); }));
  EXPECT_TRUE(fails_with(invalid, {"12 bytes"}, [&] { buffer.view(0, 3).as<double>(); }));
  EXPECT_TRUE(fails_with(invalid, {"9 elements to 10"}, [&] { queue().write(buffer, counting(9)); }));
  EXPECT_TRUE(fails_with(invalid, {"int to float"}, [&] { queue().copy(buffer, buffer.as<float>()); }));
}

TEST_P(Buffers, RunningOutOfMemoryLeavesTheContextUsable) {
  const std::size_t bytes = device().properties().memory_bytes + 1;
  const auto full = ErrorKind::out_of_memory;
  EXPECT_TRUE(fails_with(full, {std::to_string(bytes), "free"}, [&] {
    return Buffer<char>{context(), bytes};
  }));
  EXPECT_TRUE(fails_with(full, {"free"}, [&] { queue().temporary<char>(bytes); }));
  EXPECT_TRUE(fails_with(full, {"elements"}, [&] { return Buffer<double>{context(), SIZE_MAX / 2}; }));
  EXPECT_EQ(queue().read(Buffer<int>{context(), counting(5)}), counting(5));
}

TEST_P(Buffers, MemoryThatOnlyFinishedWorkHoldsIsReused) {
  if (device().backend() == Backend::cuda) GTEST_SKIP() << "other processes may be using the card's memory";
  const Context own{device()};
  const Queue queue{own};
  const std::size_t before = own.free_memory();
  queue.fill(Buffer<char>{own, 1 << 20}, 1);
  queue.finish();
  EXPECT_EQ(own.free_memory(), before);
}

TEST_P(Buffers, FinishedWorkMakesRoomForMoreThanTheDeviceHas) {
  if (device().kind() != DeviceKind::cpu) GTEST_SKIP() << "only a CPU has pages that cost nothing";
  const Context own{device()};
  const Queue queue{own};
  // In all, more than the device has. Pages that are never touched cost nothing.
  const DeviceProperties& limits = device().properties();
  for (std::size_t i = 0; i < 3 * limits.memory_bytes / limits.max_allocation_bytes; ++i) {
    queue.fill(Buffer<char>{own, limits.max_allocation_bytes, uninitialized}.view(0, 1), 1);
    queue.fill(queue.temporary<char>(limits.max_allocation_bytes / (i + 1)).view(0, 1), 1);
  }
}

TEST_P(Buffers, FillsElementsOfAnySize) {
  const auto check = [&](auto value) {
    using T = decltype(value);
    const Buffer<T> buffer{context(), 13};
    queue().fill(buffer.view(1, 11), value);
    std::vector<T> expected(13, value);
    expected.front() = expected.back() = T{};
    EXPECT_EQ(queue().read(buffer), expected);
  };
  check(std::uint8_t{0xab});
  check(std::int16_t{-300});
  check(2.5F);
  check(std::int64_t{-1});
  check(1.0 / 3);
  check(std::array<std::uint8_t, 3>{1, 2, 3});
}

TEST_P(Buffers, OverlappingCopiesMoveAsMemmoveDoes) {
  EXPECT_TRUE(rc::check([&] {
    const auto count = *rc::gen::inRange<std::size_t>(0, 60);
    const auto from = *rc::gen::inRange<std::size_t>(0, 40);
    const auto to = *rc::gen::inRange<std::size_t>(0, 40);
    std::vector<int> expected = counting(100);
    const Buffer<int> buffer{context(), expected};
    queue().copy(buffer.view(from, count), buffer.view(to, count));
    std::memmove(&expected[to], &expected[from], count * sizeof(int));
    RC_ASSERT(queue().read(buffer) == expected);
  }));
}

TEST_P(Buffers, PinnedMemory) {
  check_host_buffer(PinnedBuffer<int>{context(), counting(101)});
  EXPECT_THAT(PinnedBuffer<int>(context(), 7), Each(0));
  EXPECT_EQ(PinnedBuffer<int>(context(), 0).size(), 0);
}

TEST_P(Buffers, ManagedMemory) { check_host_buffer(ManagedBuffer<int>{context(), counting(101)}); }

TEST_P(Buffers, RegisteredMemory) {
  std::vector<int> own = counting(101);
  const RegisteredBuffer<int> borrowed{context(), borrow(own)};
  EXPECT_EQ(borrowed.data(), own.data());
  check_host_buffer(borrowed);
  check_host_buffer(RegisteredBuffer<int>{context(), counting(101)});
}

TEST_P(Buffers, HostMemoryThatKernelsCannotReachIsCopied) {
  const RegisteredBuffer<int> host{context(), counting(101)};
  backend::Memory& memory = *region_of(host).memory->native;
  memory.bindable = false;
  memory.on_host = true;
  check_host_buffer(host);
}

TEST_P(Buffers, ManagedMemoryHasOneAddress) {
  if (!device().properties().managed_memory) GTEST_SKIP() << "the device has no managed memory";
  const ManagedBuffer<std::uint64_t> memory{context(), 1};
  queue().launch(build("kernel void where(global ulong* a) { *a = (ulong)a; }"), Range{1}, memory).wait();
  EXPECT_EQ(memory[0], reinterpret_cast<std::uint64_t>(memory.data()));
}

TEST_P(Buffers, ConstantMemory) {
  const Kernel look_up = build(
      "kernel void look_up(constant int* table, global int* out) { out[get_global_id(0)] = table[2]; }");
  const ConstantBuffer<int> table{context(), counting(5)};
  const Buffer<int> out{context(), 2};
  queue().launch(look_up, Range{1}, table.view(1, 3), out);
  const Buffer<int> large{context(), counting(device().properties().constant_memory_bytes)};
  queue().launch(look_up, Range{1}, large.view(large.size() - 3, 3), out.view(1, 1));
  EXPECT_EQ(queue().read(out)[1], large.size() - 1);
  queue().fill(table, 8);
  queue().launch(look_up, Range{1}, table, out.view(1, 1));
  EXPECT_THAT(queue().read(out), ElementsAre(3, 8));

  const std::size_t too_many = device().properties().constant_memory_bytes / sizeof(int) + 1;
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"out", "const"},
                         [&] { queue().launch(look_up, Range{1}, table, table); }));
  EXPECT_TRUE(fails_with(ErrorKind::out_of_memory, {"constant"}, [&] {
    return ConstantBuffer<int>{context(), too_many};
  }));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"table", "constant memory"}, [&] {
    queue().launch(look_up, Range{1}, Buffer<int>{context(), too_many}, out);
  }));
}

TEST_P(Buffers, Mapping) {
  for (const bool in_place : {true, false}) {
    const Context own{device()};
    detail::open_device_of(own)->transfers = {.pageable_copies_block = !in_place, .maps_in_place = in_place};
    const Queue queue{own};
    const Buffer<int> buffer{own, counting(6)};
    queue.fill(buffer.view(2, 1), 20);
    {
      const Mapping<int> middle = queue.map(buffer.view(2, 2));
      EXPECT_THAT(std::span(middle.data(), 2), ElementsAre(20, 3));
      middle[1] = 30;
      EXPECT_EQ(queue.map(buffer.view(5, 1))[0], 5);
      EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"mapped"}, [&] { queue.read(buffer); }));
      EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"mapped"}, [&] { queue.map(buffer.view(3, 2)); }));
    }
    queue.fill(buffer.view(4, 1), 40);
    Mapping<int> first = queue.map(buffer.view(0, 1), MapMode::write);
    first[0] = -1;
    queue.call([] { throw std::logic_error{"unrelated"}; });
    EXPECT_TRUE(fails_with(ErrorKind::fault, {"unrelated"}, [&] { first.unmap(); }));
    EXPECT_THAT(queue.read(buffer), ElementsAre(-1, 1, 20, 30, 40, 5));
    EXPECT_EQ(queue.map(buffer, MapMode::read)[5], 5);
  }
}

TEST_P(Buffers, ADeviceThatSharesHostMemoryWorksInPlace) {
  if (device().kind() != DeviceKind::cpu) GTEST_SKIP() << "the device has memory of its own";
  const Kernel where = build("kernel void where(global ulong* a) { *a = (ulong)a; }");
  const RegisteredBuffer<std::uint64_t> own{context(), std::vector<std::uint64_t>(1)};
  const Buffer<std::uint64_t> plain{context(), 1};
  queue().launch(where, Range{1}, own);
  queue().launch(where, Range{1}, plain);
  const Mapping<std::uint64_t> mapped = queue().map(plain);
  if (!leaves_out(!region_of(own).memory->native->bindable,
                  "a vector's memory, which the driver would copy")) {
    EXPECT_EQ(own[0], reinterpret_cast<std::uint64_t>(own.data()));
  }
  EXPECT_EQ(mapped[0], reinterpret_cast<std::uint64_t>(mapped.data()));
}

TEST_P(Buffers, TemporariesAreReusedInQueueOrder) {
  const Buffer<int> results{context(), 50};
  const backend::Memory* block = nullptr;
  for (int i = 0; i < 50; ++i) {
    const Buffer<int> temporary = queue().temporary<int>(1 << 18);
    if (i == 0) block = region_of(temporary).memory->native.get();
    EXPECT_EQ(region_of(temporary).memory->native.get(), block);
    queue().fill(temporary, i);
    queue().copy(temporary.view(100'000, 1), results.view(i, 1));
  }
  EXPECT_EQ(queue().read(results), counting(50));
}

KERNWERK_ON_EVERY_DEVICE(Buffers);

}  // namespace
}  // namespace kernwerk::test
