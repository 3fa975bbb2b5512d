#include <kernwerk/loop.hpp>

#include "checks.hpp"

namespace kernwerk::selftest {
namespace {

void stencil_and_count(const Trial& t) {
  const Loop loop = Loop::from_source(R"(
    int smooth(int rows, int columns, const float in[rows][columns], float out[rows][columns]) {
      int positive = 0;
      for (int i = 1; i < rows - 1; ++i) {
        for (int j = 1; j < columns - 1; ++j) {
          out[i][j] = (in[i - 1][j] + in[i + 1][j] + in[i][j - 1] + in[i][j + 1]) / (in[i][j] + 3);
          positive += in[i][j] > 0;
        }
      }
      return positive;
    })");
  constexpr int rows = 131, columns = 261;
  const Reals in = noise(rows * columns, 1, 16);
  const Buffer<float> out{t.context, in.size()};
  const double positive = loop.result<int>(t.queue, rows, columns, t.upload<float>(in), out);

  Reals expected(in.size()), count(1);
  for (std::size_t at = columns; at < in.size() - columns; ++at) {
    if (at % columns == 0 || at % columns == columns - 1) continue;
    // C rounds a quotient correctly.
    expected[at] =
        static_cast<float>((in[at - columns] + in[at + columns] + in[at - 1] + in[at + 1]) / (in[at] + 3));
    count[0] += in[at] > 0;
  }
  t.same("a stencil", out, expected);
  t.same("a count", {positive}, count);
}

}  // namespace

Checks loop_checks() { return {{"loops.stencil", stencil_and_count}}; }

}  // namespace kernwerk::selftest
