// The text of the kernels for tensor cores from Turing on, run on the CPU: see machine.hpp.

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cmath>
#include <cstdint>
#include <random>
#include <span>

#include "../reference.hpp"
#include "algo/gemm/kernels/product.clh"
#include "machine.hpp"

namespace kernwerk::emulation {
namespace {

int steps_over(int extent, int step) { return (extent + step - 1) / step; }
std::size_t size(long value) { return static_cast<std::size_t>(value); }

/// Elements that start at a multiple of 16 bytes, and end as near to a forbidden page as that allows.
template <class T>
struct Fenced : std::span<T> {
  Fenced(long count, T value) : bytes{(size(count) * sizeof(T) / page + 2) * page} {
    start =
        static_cast<char*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(start + bytes - page, page, PROT_NONE);
    char* first = start + (bytes - page - size(count) * sizeof(T)) / 16 * 16;
    std::span<T>::operator=({reinterpret_cast<T*>(first), size(count)});
    std::ranges::fill(*this, value);
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(start, bytes); }

  static constexpr std::size_t page = 64 << 10;
  std::size_t bytes;
  char* start;
};

template <class... Arguments>
void launch(const Build& build, int blocks, int shared_bytes, Arguments... arguments) {
  const auto thread = [&] { reinterpret_cast<void (*)(Arguments...)>(build.kernel)(arguments...); };
  run(
      build, blocks, size(shared_bytes), [](const void* call) { (*static_cast<decltype(&thread)>(call))(); },
      &thread);
}

struct Shape {
  int m, n, k;
  int count = 1, slices = 1;
  bool shares_b = false, lower = false;
  int beta = -3;
};

/// `lines` x k elements, whose rows start at multiples of `unit`.
Operand operand_of(int lines, int k, bool along_k, int unit, bool is_batch) {
  const long stride = steps_over(along_k ? k : lines, unit) * unit;
  return {along_k ? stride : 1, along_k ? 1 : stride, is_batch ? stride * (along_k ? lines : k) : 0, 1};
}

long place(const Operand& operand, int product, int line, int k) {
  return product * operand.batch_step + line * operand.line_step + k * operand.k_step;
}

Product product_of(const Shape& shape, bool a_along_k, bool b_along_k, int unit) {
  const int slice_k = steps_over(steps_over(shape.k, shape.slices), 64) * 64;
  const int slices = steps_over(shape.k, slice_k), row_step = shape.n + 4;
  return {.a = operand_of(shape.m, shape.k, a_along_k, unit, shape.count > 1),
          .b = operand_of(shape.n, shape.k, b_along_k, unit, shape.count > 1 && !shape.shares_b),
          .c_row_step = row_step,
          .c_batch_step = long{slices} * shape.m * row_step,
          .c_slice_step = long{shape.m} * row_step,
          .m = shape.m,
          .n = shape.n,
          .k = shape.k,
          .count = shape.count,
          .slices = slices,
          .slice_k = slice_k,
          .lowest = -shape.m,
          .highest = shape.lower ? 0 : shape.n,
          .c_aligned = row_step % 4 == 0};
}

int tiles_of(const Product& p, int rows, int columns) {
  return steps_over(p.m, rows) * steps_over(p.n, columns) * p.slices * p.count;
}

/// Small whole numbers amid NaN, whose products every kernel computes exactly. `multiply` has alpha 2.
template <class Stored, class Sum>
void expect_exact(const Product& p, int beta, auto store, auto multiply) {
  // The size varies from block to block, as does then the scale of a split.
  const auto value = [](int seed, int product, int line, int k) {
    const auto hash = static_cast<unsigned>(seed + 3 * product + 11 * line + 3001 * k) * 2654435761u;
    return (static_cast<int>((hash ^ hash >> 15) * 2246822519u >> 29) - 3) * (1 << (k / 64 + line / 128) % 3);
  };
  const auto last = [&](const Operand& of, int lines) { return place(of, p.count - 1, lines - 1, p.k - 1); };
  Fenced<Stored> a{last(p.a, p.m) + 1, store(NAN)}, b{last(p.b, p.n) + 1, store(NAN)};
  Fenced<Sum> c{p.count * p.c_batch_step, beta == 0 ? NAN : Sum{5}};
  std::vector<Sum> expected(c.begin(), c.end());
  for (int product = 0; product < p.count; ++product) {
    const int of_b = p.b.batch_step != 0 ? product : 0;
    for (int k = 0; k < p.k; ++k) {
      for (int i = 0; i < p.m; ++i) a[size(place(p.a, product, i, k))] = store(value(0, product, i, k));
      for (int j = 0; j < p.n; ++j) b[size(place(p.b, of_b, j, k))] = store(value(1, of_b, j, k));
      for (int i = 0; i < p.m; ++i) {
        Sum* row =
            &expected[size(product * p.c_batch_step + k / p.slice_k * p.c_slice_step + i * p.c_row_step)];
        for (int j = 0; j < p.n && j - i <= p.highest; ++j) {
          if (k % p.slice_k == 0) row[j] = static_cast<Sum>(5 * beta);
          row[j] += static_cast<Sum>(2 * value(0, product, i, k) * value(1, of_b, j, k));
        }
      }
    }
  }
  multiply(a.data(), b.data(), c.data());
  for (std::size_t i = 0; i < c.size(); ++i) {
    ASSERT_TRUE(c[i] == expected[i] || (std::isnan(c[i]) && std::isnan(expected[i])))
        << p.m << " x " << p.n << " x " << p.k << ": element " << i << " is " << c[i] << ", not "
        << expected[i];
  }
}

/// Gives the verdict on each square of c.
std::vector<unsigned char> split_and_multiply(bool turing, const Product& p, float alpha, float beta,
                                              const float* a, const float* b, float* c) {
  const Build& build = build_named(turing ? "split_1" : "split_0");
  const auto panels = [&](const Operand& of, int lines) {
    return (of.batch_step != 0 ? p.count : 1) * steps_over(lines, verdict_tile);
  };
  const int count = (panels(p.a, p.m) + panels(p.b, p.n)) * steps_over(p.k, 64);
  Fenced<unsigned char> blocks{count * 32768, 0xff}, served{tiles_of(p, verdict_tile, verdict_tile), 9};
  Fenced<int> summaries{count, -1};
  launch(build_named(turing ? "splitter_1" : "splitter_0"), count, 0, p, a, b, blocks.data(),
         summaries.data());
  launch(build, tiles_of(p, build.tile_m, build.tile_n), build.stages * (build.tile_m + build.tile_n) * 128,
         p, alpha, beta, blocks.data(), summaries.data(), c, served.data());
  return {served.begin(), served.end()};
}

const std::vector<Shape> shapes{{1, 1, 1},
                                {.m = 132, .n = 260, .k = 9, .beta = 0},
                                {127, 101, 261},
                                {.m = 19, .n = 5, .k = 70, .count = 2, .slices = 2, .shares_b = true},
                                {.m = 40, .n = 140, .k = 32, .count = 2, .lower = true}};

TEST(EmulatedGemm, SixteenBitProductsAreExact) {
  for (const char* name : {"half_0", "half_1", "half_2", "half_3"}) {
    SCOPED_TRACE(name);
    const Build& build = build_named(name);
    for (const Shape& shape : shapes) {
      const Product p = product_of(shape, build.a_along_k, build.b_along_k, 8);
      expect_exact<std::uint16_t, float>(
          p, shape.beta, [](auto x) { return static_cast<std::uint16_t>(to_half(static_cast<float>(x))); },
          [&](auto... matrices) {
            launch(build, tiles_of(p, build.tile_m, build.tile_n),
                   build.stages * (build.tile_m + build.tile_n) * build.tile_k * 2, p, 2.f,
                   static_cast<float>(shape.beta), matrices...);
          });
    }
  }
}

TEST(EmulatedGemm, DoubleProductsAreExact) {
  const Build& build = build_named("double_0");
  for (const Shape& shape : shapes) {
    const Product p = product_of(shape, build.a_along_k, build.b_along_k, 1);
    expect_exact<double, double>(
        p, shape.beta, [](auto x) { return static_cast<double>(x); },
        [&](auto... matrices) {
          launch(build, tiles_of(p, build.tile_m, build.tile_n),
                 build.stages * (build.tile_m + build.tile_n) * 160, p, 2.0, static_cast<double>(shape.beta),
                 matrices...);
        });
  }
}

TEST(EmulatedGemm, SplitProductsAreExact) {
  for (const bool turing : {false, true}) {
    for (const Shape& shape : shapes) {
      const Product p = product_of(shape, shape.k % 2 == 0, turing, 1);
      expect_exact<float, float>(
          p, shape.beta, [](auto x) { return static_cast<float>(x); },
          [&](auto... matrices) {
            split_and_multiply(turing, p, 2, static_cast<float>(shape.beta), matrices...);
          });
    }
  }
}

/// Packed row-major floats.
struct FloatProduct {
  FloatProduct(int m, int n, int k)
      : p{product_of({m, n, k}, true, false, 1)}, a(size(m * k)), b(size(k * n)), c(size(m * n), NAN) {
    p.c_row_step = n;
    std::mt19937 engine{1};
    std::normal_distribution<float> normal;
    for (float& value : a) value = normal(engine);
    for (float& value : b) value = normal(engine);
  }
  auto multiply(bool turing) { return split_and_multiply(turing, p, 1, 0, a.data(), b.data(), c.data()); }

  Product p;
  std::vector<float> a, b, c;
};

TEST(EmulatedGemm, SplitProductsAreAsAccurateAsPlainOnes) {
  for (const bool turing : {false, true}) {
    for (const bool positive : {false, true}) {
      FloatProduct product{32, 32, 256};
      for (float& value : product.a) value = positive ? std::abs(value) : value;
      for (float& value : product.b) value = positive ? std::abs(value) : value;
      adder = turing ? turing_adder : ampere_adder;
      product.multiply(turing);
      adder = {};
      const gemm_parts::Reference reference{product.a, product.b, size(product.p.k)};
      EXPECT_LE(reference.norm_error(product.c), 1.3 * reference.norm_error(reference.plain));
      EXPECT_LE(reference.largest_error(product.c), reference.largest_error(reference.plain));
    }
  }
}

TEST(EmulatedGemm, TilesThatCannotBeSplitAreLeftAndMarked) {
  for (const bool turing : {false, true}) {
    FloatProduct product{260, 132, 70};
    product.a[0] = 1e-20f;  // harmless among ordinary elements
    product.a[130 * 70 + 69] = INFINITY;
    for (std::size_t k = 0; k < 70; ++k) product.b[k * 132 + 129] *= 0x1p-45f;
    EXPECT_EQ(product.multiply(turing), (std::vector<unsigned char>{1, 0, 0, 0, 1, 0}));
    for (std::size_t i = 0; i < product.c.size(); ++i)
      ASSERT_EQ(std::isnan(product.c[i]), i / 132 / 128 == 1 || i % 132 >= 128) << i;
  }
}

}  // namespace
}  // namespace kernwerk::emulation
