// Reductions of floats whose serial result fits, though partial results in another order do not.

#include <fmt/core.h>

#include <cmath>

#include "algo/common/forced.hpp"
#include "loops/run/state.hpp"
#include "loops/versus_c.hpp"
#include "runtime/state.hpp"

namespace kernwerk::loop_tests {
namespace {

constexpr std::string_view reductions = R"(
T whole(int n, T start, const T* terms, const T* factors, T* out) {
  T sum = out[0], most = out[1];
  out[2] = start;
  for (int i = 0; i < n; i++) {
    sum = terms[i] + sum - 0u;
    most = most > terms[i] ? most : terms[i];
    out[2] *= factors[i];
  }
  out[1] = most;
  return sum;
}
void rows(int h, int w, const T terms[h][w], const T factors[h][w], T copy[h][w], T out[h][3]) {
  for (int y = 0; y < h; y++) {
    for (int x = 0; x < w; x++) out[y][0] += terms[y][x];
    for (int x = 0; x < w; x++) {
      T term = copy[y][x] + terms[y][x];
      copy[y][x] = term;
      out[y][1] -= term;
    }
    for (int x = 0; x < w; x++) out[y][2] = factors[y][x] * out[y][2];
  }
}
void maxima(int h, int w, const T terms[h][w], T* out) {
  for (int y = 0; y < h; y++) {
    T most = 0;
#ifdef IN_ORDER
#pragma kernwerk serial
#endif
    for (int x = 0; x < w; x++) most = most > terms[y][x] ? most : terms[y][x];
    out[y] = most;
  }
}
float grown(int n, float p, double factor) {
  for (int i = 0; i < n; i++) p *= factor;
  return p;
}
)";

template <class T>
Loop reduction(const std::string& name) {
  return Loop::from_source(reductions,
                           {.function = name, .defines = {{"T", sizeof(T) == 4 ? "float" : "double"}}});
}

constexpr std::size_t length = 601;

/// The numbers are small multiples of powers of two, so that every order gives the same bits.
template <class T>
struct Series {
  T first_sum;
  std::vector<T> terms;
  T first_product;
  std::vector<T> factors;

  T sum(T sign = 1) const {
    T total = sign * first_sum;
    for (const T term : terms) total += sign * term;
    return total;
  }
  T product() const {
    T total = first_product;
    for (const T factor : factors) total *= factor;
    return total;
  }
};

template <class T>
std::vector<Series<T>> hard_series() {
  const int top = std::numeric_limits<T>::max_exponent - 1;
  const T huge = std::ldexp(T{1}, top), tiny = 1 / huge, infinity = std::numeric_limits<T>::infinity();
  const auto repeat = [](std::vector<T> period, T last) {
    std::vector<T> all(length, last);
    for (std::size_t i = 0; i + 1 < length; ++i) all[i] = period[i % period.size()];
    return all;
  };
  const auto begin_with = [](std::vector<T> head, T rest) {
    head.resize(length, rest);
    return head;
  };
  return {// Strided parts leave the range, and cancel.
          {0, repeat({huge, -huge}, 3), 1.5, repeat({huge, tiny}, -5)},
          // Only the start brings the total back into range.
          {-huge, begin_with({huge, huge}, 0), tiny, begin_with({huge, 3, huge / 4}, 1)},
          {huge, begin_with({-huge, -huge}, 0), huge, begin_with({tiny, 3, tiny}, -1)},
          {1, repeat({2}, infinity), 0, repeat({huge}, 2)},
          {infinity, repeat({-huge}, 1), infinity, repeat({tiny}, 2)},
          {0, repeat({tiny}, 0), 1, repeat({-1}, 3 * std::numeric_limits<T>::denorm_min())}};
}

class Ranges : public test::DeviceTest {
 protected:
  /// `run` takes the arguments of `whole`, and gives its value.
  template <class T, class Run>
  static void expect_whole(const Run& run) {
    const T nan = std::numeric_limits<T>::quiet_NaN();
    for (const Series<T>& series : hard_series<T>()) {
      std::vector<T> out{series.first_sum, nan, 7};
      EXPECT_EQ(run(series.first_product, series.terms, series.factors, out), series.sum());
      EXPECT_EQ(out[1], std::ranges::max(series.terms)) << "C's maximum forgets a NaN that it starts from";
      EXPECT_EQ(out[2], series.product());
    }
    const std::vector<T> ones(length, 1);
    std::vector<T> with_nan = ones, out{nan, 0, 0};
    with_nan[77] = nan;
    EXPECT_TRUE(std::isnan(run(T{1}, ones, with_nan, out)));
    EXPECT_TRUE(std::isnan(out[2]));
    EXPECT_TRUE(test::fails_with(ErrorKind::numerical, {"whole, line 7", "met a NaN"},
                                 [&] { run(T{1}, with_nan, ones, out); }));
  }

  template <class T>
  void expect_on_queue(const std::string& form) const {
    SCOPED_TRACE(fmt::format("{} bytes, form {}", sizeof(T), form));
    const Loop whole = reduction<T>("whole"), rows = reduction<T>("rows");
    const Forced forced{"loops", form};
    expect_whole<T>(
        [&](T start, const std::vector<T>& terms, const std::vector<T>& factors, std::vector<T>& out) {
          const Buffer<T> results{context(), out};
          const T sum = whole.result<T>(queue(), length, start, Buffer<T>{context(), terms},
                                        Buffer<T>{context(), factors}, results);
          out = queue().read(results);
          return sum;
        });

    std::vector<T> terms, factors, starts, expected;
    for (const Series<T>& series : hard_series<T>()) {
      terms.insert(terms.end(), series.terms.begin(), series.terms.end());
      factors.insert(factors.end(), series.factors.begin(), series.factors.end());
      starts.insert(starts.end(), {series.first_sum, -series.first_sum, series.first_product});
      expected.insert(expected.end(), {series.sum(), series.sum(-1), series.product()});
    }
    const Buffer<T> out{context(), starts};
    rows.run(queue(), starts.size() / 3, length, Buffer<T>{context(), terms}, Buffer<T>{context(), factors},
             Buffer<T>{context(), terms.size()}, out);
    EXPECT_EQ(queue().read(out), expected);
  }
};
KERNWERK_ON_EVERY_DEVICE(Ranges);

TEST_P(Ranges, OfFloatsInEachForm) {
  if (test::leaves_out(is_slow_to_build(device()), "forced forms: a CPU needs KERNWERK_TEST_NESTS"))
    return expect_on_queue<float>({});
  for (const char* form : {"items", "teams", "blocks"}) expect_on_queue<float>(form);
}

TEST_P(Ranges, OfFloatsOnAGroup) {
  const bool can_halve = device().kind() == DeviceKind::cpu && device().properties().compute_units > 1;
  const DeviceGroup group{can_halve ? sub_devices(device(), {1, 1}) : std::vector{device()}};
  const Loop whole = reduction<float>("whole");
  expect_whole<float>([&](float start, const auto& terms, const auto& factors, auto& out) {
    return whole.result<float>(group, length, start, terms, factors, out);
  });
}

TEST_P(Ranges, AMaximumThatForgetsAtANanIsRightOrRefused) {
  std::vector<float> terms(2000, 1);
  terms[3] = terms[1003] = 9;
  terms[500] = NAN;
  const auto maxima = [&](const std::string& define) {
    const Loop loop =
        Loop::from_source(reductions, {.function = "maxima", .defines = {{"T", "float"}, {define, "1"}}});
    const Buffer<float> out{context(), 2};
    loop.run(queue(), 2, 1000, Buffer<float>{context(), terms}, out);
    return queue().read(out);
  };
  EXPECT_TRUE(test::fails_with(ErrorKind::numerical, {"maxima", "#pragma kernwerk serial"},
                               [&] { maxima("IN_ANY_ORDER"); }));
  EXPECT_EQ(maxima("IN_ORDER"), (std::vector<float>{1, 9}));
}

TEST_P(Ranges, OfDoubles) {
  if (!device().properties().fp64) GTEST_SKIP() << "the device has no doubles";
  expect_on_queue<double>({});
  const Loop grown = reduction<float>("grown");
  const double expected = 1e-30 * std::pow(1.12, 1000);
  EXPECT_NEAR(grown.result<float>(queue(), 1000, 1e-30F, 1.12), expected, expected * 1e-6);
  EXPECT_EQ(grown.result<float>(queue(), 1000, 0.F, 1.12), 0);
  EXPECT_FLOAT_EQ(grown.result<float>(queue(), 1, 1e-30F, 1e60), 1e30F);
}

}  // namespace
}  // namespace kernwerk::loop_tests
