#include <gmock/gmock.h>

#include <numeric>

#include "runtime/state.hpp"
#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using Values = std::vector<std::uint16_t>;

Values counting_from(std::size_t count, std::uint16_t first) {
  Values values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// A box, two windows that hold it, and the copy done element by element.
struct RandomBox {
  explicit RandomBox(std::mt19937& random) {
    const auto up_to = [&](std::size_t most) { return random() % (most + 1); };
    const Extent box{1 + up_to(30), 1 + up_to(4), 1 + up_to(2)};
    options.box = box;
    for (Window* window : {&options.from, &options.to}) {
      window->origin = {up_to(1) * up_to(5), up_to(1) * up_to(3), up_to(1)};
      window->row_pitch = window->origin.x + box[0] + up_to(1) * up_to(4);
      window->slice_pitch = (window->origin.y + box[1] + up_to(1)) * window->row_pitch + up_to(1) * up_to(3);
    }
  }

  Values apply(const Values& from, Values to) const {
    const auto at = [](const Window& w, std::size_t x, std::size_t y, std::size_t z) {
      return w.origin.x + x + (w.origin.y + y) * w.row_pitch + (w.origin.z + z) * w.slice_pitch;
    };
    const Extent& box = *options.box;
    for (std::size_t z = 0; z < box[2]; ++z) {
      for (std::size_t y = 0; y < box[1]; ++y) {
        for (std::size_t x = 0; x < box[0]; ++x)
          to.at(at(options.to, x, y, z)) = from.at(at(options.from, x, y, z));
      }
    }
    return to;
  }

  static constexpr std::size_t array_size = 1500;
  CopyOptions options;
};

class Transfers : public DeviceTest {
 protected:
  /// A queue that sends even tiny transfers through pinned chunks, as a GPU's does with large ones.
  Queue staging_queue() const {
    const Context own{device()};
    detail::open_device_of(own)->transfers = {
        .staged_from = 1, .chunk_bytes = 48, .threads = 3, .pageable_copies_block = true};
    return Queue{own};
  }
};

TEST_P(Transfers, RandomBoxesTakeEveryPath) {
  std::mt19937 random{11};
  const std::size_t n = RandomBox::array_size;
  const Values source = counting_from(n, 1);
  const Values target = counting_from(n, 30'000);
  for (const Queue& queue : {queue(), staging_queue()}) {
    const Buffer<std::uint16_t> a = Buffer<std::uint16_t>{queue.context(), n + 7}.view(7, n);
    const Buffer<std::uint16_t> b = Buffer<std::uint16_t>{queue.context(), n + 33}.view(33, n);
    const PinnedBuffer<std::uint16_t> pinned{queue.context(), n};
    for (int round = 0; round < 40; ++round) {
      SCOPED_TRACE(round);
      const RandomBox box{random};
      const Values expected = box.apply(source, target);
      const auto check = [&](const char* path, const Buffer<std::uint16_t>& to, const auto& copy) {
        queue.write(to, target);
        copy();
        ASSERT_TRUE(queue.read(to) == expected) << path;
      };
      queue.write(a, source);
      check("copy", b, [&] { queue.copy(a, b, box.options); });
      check("write", b, [&] { queue.write(b, source, box.options); });
      check("write_async", b, [&] { queue.write_async(b, borrow(source), box.options); });
      check("to pinned", pinned, [&] { queue.read_async(a, pinned, box.options); });
      check("pinned", pinned, [&] { queue.write_async(pinned, Values{source}, box.options); });
      Values host = target;
      queue.read(a, host, box.options);
      ASSERT_TRUE(host == expected);
      ASSERT_TRUE(queue.read_async(a, Values{target}, box.options).get() == expected);
      queue.copy(a, a, box.options);
      ASSERT_TRUE(queue.read(a) == box.apply(source, source));
    }
  }
}

TEST_P(Transfers, LargeTransfersArriveWhole) {
  std::vector<std::uint32_t> values(9'000'001);
  std::iota(values.begin(), values.end(), 0);
  const Buffer<std::uint32_t> buffer =
      Buffer<std::uint32_t>{context(), values.size() + 1}.view(1, values.size());
  queue().fill(buffer, 5);
  queue().write(buffer, values);
  EXPECT_TRUE(queue().read_async(buffer).get() == values);
  std::ranges::reverse(values);
  queue().write_async(buffer, borrow(values));
  EXPECT_TRUE(queue().read(buffer) == values);
}

TEST_P(Transfers, CopiesBetweenDevices) {
  std::vector<Context> others{Context{device()}};
  leaves_out(devices().size() == 1, "a second device");
  for (const Device& other : devices()) {
    if (other != device()) others.push_back(shared_context(other.id()));
  }
  std::mt19937 random{3};
  const Values source = counting_from(RandomBox::array_size, 1);
  const Queue here = staging_queue();
  for (const Context& other : others) {
    SCOPED_TRACE(other.device().id());
    const Buffer<std::uint16_t> near{here.context(), source};
    const Buffer<std::uint16_t> far{other, source.size()};
    const Buffer<std::uint16_t> back{here.context(), source.size()};
    const RandomBox box{random};
    const Event sent = here.copy(near, far);
    here.copy(far, back, box.options);
    EXPECT_EQ(Queue{other}.read(far, {.after = {sent}}), source);
    const PinnedBuffer<std::uint16_t> pinned{here.context(), source.size()};
    here.copy(far, pinned).wait();
    EXPECT_TRUE(std::ranges::equal(pinned, source));
    EXPECT_EQ(here.read(back), box.apply(source, Values(source.size())));
    EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"another context"}, [&] { here.read(far); }));
    EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"another context"}, [&] { here.copy(far, far); }));
  }
}

TEST_P(Transfers, ABoxOutOfRangeIsRefusedBeforeAnythingIsQueued) {
  const Buffer<std::uint16_t> from{context(), counting_from(20, 1)};
  const Buffer<std::uint16_t> to{context(), 20};
  const auto refuses = [&](const std::string& part, const CopyOptions& options) {
    return fails_with(ErrorKind::invalid_argument, {part}, [&] { queue().copy(from, to, options); });
  };
  EXPECT_TRUE(refuses("past the source's 20", {.box = Extent{7, 3}}));
  EXPECT_TRUE(refuses("past the target's 20", {.box = Extent{5, 4}, .to = {{0, 1}}}));
  EXPECT_TRUE(refuses("rows of 5", {.box = Extent{4, 2}, .from = {{2, 0}, 5}}));
  EXPECT_TRUE(refuses("slices of 5", {.box = Extent{3, 2, 2}, .from = {.slice_pitch = 5}}));
  EXPECT_TRUE(refuses("source", {.box = Extent{2, 3}, .from = {.row_pitch = SIZE_MAX / 2 + 1}}));
  EXPECT_TRUE(refuses("source", {.box = Extent{std::size_t{1} << 32, std::size_t{1} << 32}}));
  EXPECT_TRUE(refuses("needs a box", {.from = {{1}}}));
  queue().copy(from, to, {.box = Extent{5, 0}});
  EXPECT_EQ(queue().read(to), Values(20));
  EXPECT_EQ(queue().read(from, {.box = Extent{2, 2}, .from = {{1, 1}, 5}}), (Values{7, 8, 12, 13}));
}

KERNWERK_ON_EVERY_DEVICE(Transfers);

}  // namespace
}  // namespace kernwerk::test
