#include <kernwerk/loop.hpp>

#include <algorithm>

#include "acting.hpp"

namespace kernwerk::test {
namespace {

TEST_P(Acting, ACLoopThatDividesAndSums) {
  const Loop loop = Loop::from_source(R"(
    int divide(int n, float x[n], const float y[n]) {
      int negative = 0;
      for (int i = 0; i < n; ++i) {
        x[i] /= y[i];
        negative += y[i] < 0;
      }
      return negative;
    })");
  std::vector<float> x = random_floats(10'007, 1);
  const std::vector<float> y = random_floats(x.size(), 2);
  const Buffer<float> quotients = upload(x);
  EXPECT_EQ(loop.result<int>(queue(), static_cast<int>(x.size()), quotients, upload(y)),
            std::ranges::count_if(y, [](float value) { return value < 0; }));
  for (std::size_t i = 0; i < x.size(); ++i) x[i] /= y[i];
  EXPECT_EQ(queue().read(quotients), x);
}

}  // namespace
}  // namespace kernwerk::test
