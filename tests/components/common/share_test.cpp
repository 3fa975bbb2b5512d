#include "common/share.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <future>

#include "common/ranks.hpp"

namespace kernwerk::tools {
namespace {

Agreement alone() {
  return Ranks{}.agree([]() -> Facts { throw std::logic_error{"one rank has nothing to compare"}; });
}

Bytes result_of(std::size_t chunk) { return Bytes(chunk % 5, static_cast<std::byte>(chunk)); }

TEST(Share, WritesEveryChunkOnceAndInOrder) {
  for (const std::size_t chunks : {0U, 1U, 2U, 1009U}) {
    std::size_t written = 0;
    const auto parts = share(alone(), chunks, {{"a", result_of}, {"a", result_of}, {"b", result_of}},
                             [&](std::size_t chunk, const Bytes& result) {
                               EXPECT_EQ(chunk, written++);
                               EXPECT_EQ(result, result_of(chunk));
                             });
    EXPECT_EQ(written, chunks);
    ASSERT_EQ(parts.size(), 2U);
    EXPECT_EQ(parts[0].chunks + parts[1].chunks, chunks);
  }
}

TEST(Share, BoundsWhatWaitsAndRedoesAChunkThatIsHeldUp) {
  constexpr std::size_t chunks = 100;
  std::promise<void> stuck, finished;
  const std::shared_future<void> is_stuck = stuck.get_future();
  std::atomic<std::size_t> computed = 0;
  const Worker slow{"slow", [&](std::size_t) {
                      stuck.set_value();
                      finished.get_future().wait();
                      return Bytes{};
                    }};
  const Worker quick{"quick", [&](std::size_t) {
                       is_stuck.wait();
                       ++computed;
                       return Bytes(8 << 20);
                     }};
  const auto parts = share(alone(), chunks, {slow, quick}, [&](std::size_t chunk, const Bytes& result) {
    EXPECT_FALSE(result.empty());
    EXPECT_LE(computed, chunk + 12);
    if (chunk == chunks - 1) finished.set_value();
  });
  EXPECT_EQ(describe(parts), "quick: 100 of 100 chunks\nslow: 0 of 100 chunks\n");
}

TEST(Share, EndsAtTheFirstFailure) {
  const Worker failing{"a",
                       [](std::size_t chunk) { return chunk == 7 ? throw std::range_error{"7"} : Bytes{}; }};
  const auto before_it = [](std::size_t chunk, const Bytes&) { EXPECT_LT(chunk, 7U); };
  EXPECT_THROW(share(alone(), 1'000'000'000, {failing, failing}, before_it), std::range_error);
  const auto full_disk = [](std::size_t, const Bytes&) { throw std::length_error{"full"}; };
  EXPECT_THROW(share(alone(), 1'000'000'000, {{"a", result_of}}, full_disk), std::length_error);
}

TEST(Ranks, TakeDifferentGpusWhileThereAreEnough) {
  using Gpus = std::vector<std::size_t>;
  EXPECT_EQ(gpus_of_rank(4, 3, 4, false), Gpus{3});
  EXPECT_EQ(gpus_of_rank(4, 1, 2, false), Gpus{1});
  EXPECT_EQ(gpus_of_rank(5, 0, 2, true), (Gpus{0, 2, 4}));
  EXPECT_EQ(gpus_of_rank(2, 3, 4, true), Gpus{1});
  EXPECT_EQ(gpus_of_rank(0, 0, 2, true), Gpus{});
}

}  // namespace
}  // namespace kernwerk::tools
