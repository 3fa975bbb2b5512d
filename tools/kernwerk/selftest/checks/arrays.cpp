#include <fmt/core.h>

#include <numbers>
#include <numeric>

#include <kernwerk/assign.hpp>
#include <kernwerk/indexing.hpp>
#include <kernwerk/random.hpp>
#include <kernwerk/reduce.hpp>
#include <kernwerk/scan.hpp>
#include <kernwerk/sort.hpp>

#include "checks.hpp"
#include "reference/philox.hpp"

namespace kernwerk::selftest {
namespace {

constexpr std::size_t length = 100'003;

double total_of(const Reals& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// The indices that put `keys` in order.
Reals order_of(const Reals& keys) {
  std::vector<std::size_t> order = tabulated(keys.size(), [](std::size_t i) { return i; });
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return keys[i]; });
  return reals_of(order);
}

Reals picked(const Reals& values, const Reals& indices) {
  return tabulated(indices.size(),
                   [&](std::size_t i) { return values[static_cast<std::size_t>(indices[i])]; });
}

template <class T>
void real_expressions(const Trial& t) {
  const Reals x = noise(length, 1), y = noise(length, 2);
  const Buffer<T> a = t.upload<T>(x), b = t.upload<T>(y), out{t.context, length};
  assign(t.queue, out, where(a > b, sqrt(abs(a)) * exp(b), sin(a * 4) + log(b + 2)) / (b + 3));
  const Reals expected = tabulated(length, [&](std::size_t i) {
    return (x[i] > y[i] ? std::sqrt(std::abs(x[i])) * std::exp(y[i])
                        : std::sin(x[i] * 4) + std::log(y[i] + 2)) /
           (y[i] + 3);
  });
  t.near("an expression of functions", out, expected, roundings<T>(16));
}

void expressions(const Trial& t) {
  real_expressions<float>(t);

  const Reals whole = whole_noise(length, 3, 1 << 16);
  const Buffer<int> n = t.upload<int>(whole);
  assign(t.queue, n, ((n - 30'000) / 7) ^ (n % 13 << 3));
  t.same("an expression of integers", n, tabulated(length, [&](std::size_t i) -> double {
           const int value = static_cast<int>(whole[i]);
           return ((value - 30'000) / 7) ^ (value % 13 << 3);
         }));

  const Reals parts = noise(2 * length, 4);
  const auto z = t.upload<float>(parts).as<std::complex<float>>();
  assign(t.queue, z, z * z / (z + 3.0F));
  const auto quotients = tabulated(length, [&](std::size_t i) {
    const std::complex<double> value{parts[2 * i], parts[2 * i + 1]};
    return value * value / (value + 3.0);
  });
  t.near("an expression of complex numbers", z, reals_of(quotients), roundings<float>(16));
}

/// `digits` counts the leading one too.
template <class T>
void round_through(const Trial& t, const std::string& what, int digits) {
  const Reals x = noise(length, 1, 14);
  const Buffer<float> wide = t.upload<float>(x);
  const Buffer<T> narrow{t.context, length};
  assign(t.queue, narrow, wide);
  assign(t.queue, wide, narrow);
  t.same(what, wide, tabulated(length, [&](std::size_t i) {
           int exponent = 0;
           const double fraction = std::frexp(x[i], &exponent);
           return std::ldexp(std::nearbyint(std::ldexp(fraction, digits)), exponent - digits);
         }));
}

void halves(const Trial& t) {
  round_through<Half>(t, "rounding to Half", 11);
  round_through<BFloat16>(t, "rounding to BFloat16", 8);
}

void strided(const Trial& t) {
  constexpr std::size_t planes = 5, rows = 67, columns = 131;
  const Reals x = noise(planes * rows * columns, 1, 10), y = noise(rows, 2, 10);
  const Array a{t.context, converted<float>(x), {planes, rows, columns}}, line = t.upload<float>(y);
  const Array out{t.context, DType::float32, {planes, columns / 2 + 1, rows}};
  assign(t.queue, out, a.slice(2, {.step = -2}).transposed({0, 2, 1}) + line);
  t.same("a reversed, transposed view plus a row", out.buffer<float>(),
         tabulated(out.size(), [&](std::size_t i) {
           const std::size_t row = i % rows, column = columns - 1 - i / rows % (columns / 2 + 1) * 2;
           return x[(i / (out.size() / planes) * rows + row) * columns + column] + y[row];
         }));

  Reals down(planes * columns), across(rows, -1);
  for (std::size_t i = 0; i < x.size(); ++i) {
    down[i / (rows * columns) * columns + i % columns] += x[i];
    across[i / columns % rows] = std::max(across[i / columns % rows], x[i]);
  }
  t.same("sums along the middle axis", sum(t.queue, a, Along{1}).buffer<float>(), down);
  t.same("maxima along the outer axes", maximum(t.queue, a, Along{0, 2}).buffer<float>(), across);
}

template <class T>
void real_reductions(const Trial& t) {
  Reals x = noise(length, 1, 14);  // With so few bits, the host's sums are exact.
  for (double& value : x) value += 0.5;
  const Buffer<T> a = t.upload<T>(x);
  const double total = total_of(x), squares = std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
  t.near("a sum", {sum(t.queue, a)}, {total}, roundings<T>(64));
  t.near("a variance", {variance(t.queue, a)}, {(squares - total * total / length) / length},
         roundings<T>(64));
}

void reductions(const Trial& t) {
  real_reductions<float>(t);
  const Reals x = whole_noise(length, 2, 30'000);
  const Buffer<int> a = t.upload<int>(x);
  t.same("a sum of integers", {static_cast<double>(sum(t.queue, a))}, {total_of(x)});
  const Indexed<int> largest = argmax(t.queue, a);
  const auto first = std::ranges::max_element(x);
  t.same("the first of the largest", {static_cast<double>(largest.value), static_cast<double>(largest.index)},
         {*first, static_cast<double>(first - x.begin())});
  // Only an order that is kept gives this.
  const int last = reduce(t.queue, a + 1, Operator<int>{"b != 0 ? b : a", 0});
  t.same("an operator that is not commutative", {static_cast<double>(last)}, {x.back() + 1});
}

void scans(const Trial& t) {
  const Reals x = whole_noise(length, 1, 1000);
  const Buffer<int> a = t.upload<int>(x), out{t.context, length};
  Reals expected(length);
  exclusive_scan(t.queue, a, out);
  std::exclusive_scan(x.begin(), x.end(), expected.begin(), 0.0);
  t.same("an exclusive scan of integers", out, expected);

  const Buffer<float> floats = t.upload<float>(x);
  inclusive_scan(t.queue, floats, floats);
  std::partial_sum(x.begin(), x.end(), expected.begin());
  t.near("an inclusive scan of floats", floats, expected, roundings<float>(64));

  expected = x;
  std::erase_if(expected, [](double value) { return value >= 300; });
  t.same("a compaction", out.view(0, compact(t.queue, a, a < 300, out)), expected);
}

void sorts(const Trial& t) {
  for (const std::size_t count : {std::size_t{301}, length}) {
    const Reals x = noise(count, 1);
    const Buffer<float> keys = t.upload<float>(x);
    sort(t.queue, keys);
    t.same(fmt::format("a sort of {} floats", count), keys, picked(x, order_of(x)));
  }
  // Many are equal, which shows whether it is stable.
  Reals x = whole_noise(length, 2, 5000);
  for (double& value : x) value = (value - 2500) * 1e11;
  const Buffer<std::uint32_t> order{t.context, length};
  argsort(t.queue, t.upload<std::int64_t>(x), order);
  t.same("the order of 64-bit keys", order, order_of(x));
}

void indexing(const Trial& t) {
  const Reals x = noise(length, 1, 10), shuffled = order_of(noise(length, 2));
  const Buffer<float> a = t.upload<float>(x), out{t.context, length};
  const Buffer<int> indices = t.upload<int>(shuffled);
  gather(t.queue, a, indices, out);
  t.same("a gather", out, picked(x, shuffled));
  scatter(t.queue, a, indices, out);
  t.same("a scatter", out, picked(x, order_of(shuffled)));

  const Buffer<std::uint64_t> counts{t.context, 128};
  histogram(t.queue, a, counts, -1, 1);
  Reals expected(counts.size());
  for (const double value : x) ++expected[static_cast<std::size_t>((value + 1) * 64)];
  t.same("a histogram", counts, expected);
}

constexpr std::uint64_t random_seed = 0x1234'5678'90AB'CDEF;

void random_numbers(const Trial& t) {
  const auto word = [](std::size_t i) { return reference::word_at(random_seed, i); };
  const Buffer<float> out{t.context, length};
  fill_uniform(t.queue, out, random_seed, {.offset = 3});
  t.same("uniform floats", out,
         tabulated(length, [&](std::size_t i) { return (word(i + 3) >> 8) * 0x1p-24; }));

  fill_normal(t.queue, out, random_seed);
  const Reals normals = tabulated(length, [&](std::size_t i) {
    const double fraction = (static_cast<float>(word(i / 2 * 2)) + 0.5F) * 0x1p-32;
    const double angle = word(i / 2 * 2 + 1) * 0x1p-31 * std::numbers::pi;
    return std::sqrt(-2 * std::log(fraction)) * (i % 2 == 0 ? std::cos(angle) : std::sin(angle));
  });
  t.near("normal floats", out, normals, 2e-6);

  const Buffer<int> integers{t.context, length};
  fill_integers(t.queue, integers, -512, 511, random_seed);
  t.same("integers", integers, tabulated(length, [&](std::size_t i) { return (word(i) >> 22) - 512.0; }));
}

void arrays_of_doubles(const Trial& t) {
  t.needs_float64();
  real_expressions<double>(t);
  real_reductions<double>(t);
  const Buffer<double> out{t.context, length};
  fill_uniform(t.queue, out, random_seed);
  t.same("uniform doubles", out,
         tabulated(length, [](std::size_t i) { return reference::fraction_at(random_seed, i); }));
}

}  // namespace

Checks array_checks() {
  return {{"arrays.expressions", expressions},
          {"arrays.halves", halves},
          {"arrays.strided", strided},
          {"arrays.reductions", reductions},
          {"arrays.scans", scans},
          {"arrays.sorts", sorts},
          {"arrays.indexing", indexing},
          {"arrays.random", random_numbers},
          {"arrays.double", arrays_of_doubles}};
}

}  // namespace kernwerk::selftest
