#pragma once

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

#include "algo/arrays/choice.hpp"
#include "support/devices.hpp"

namespace kernwerk::arrays {

using test::fails_with;
using Complex = std::complex<float>;
/// The map x -> a x + b. Composing such maps is associative, exact, and does not commute.
using Affine = std::array<std::uint32_t, 2>;

inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();

inline Operator<Affine> composition() {
  return {"(uint2)(a.x * b.x, a.y * b.x + b.y)  // b after a", {1, 0}};
}
inline Affine compose(const Affine& a, const Affine& b) { return {a[0] * b[0], a[1] * b[0] + b[1]}; }

/// Every bit is random.
template <class T>
std::vector<T> random_bits(std::size_t count, std::uint64_t seed) {
  std::vector<T> values(count);
  T* const data = values.data();
  for (std::size_t byte = 0; byte < count * sizeof(T); byte += 8) {
    std::uint64_t bits = (seed << 40) + byte + 1;
    for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15;
    bits ^= bits >> 32;
    std::memcpy(reinterpret_cast<char*>(data) + byte, &bits,
                std::min<std::size_t>(8, count * sizeof(T) - byte));
  }
  return values;
}

/// None has an even factor, which would make a long composition forget its start.
inline std::vector<Affine> random_maps(std::size_t count, std::uint64_t seed) {
  std::vector<Affine> maps = random_bits<Affine>(count, seed);
  for (Affine& map : maps) map[0] |= 1;
  return maps;
}

template <class T>
testing::AssertionResult same_bits(const std::vector<T>& actual, const std::vector<T>& expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  }
  const auto bytes = std::as_bytes(std::span{actual}), expected_bytes = std::as_bytes(std::span{expected});
  if (bytes.empty() || std::memcmp(bytes.data(), expected_bytes.data(), bytes.size()) == 0)
    return testing::AssertionSuccess();
  const auto i =
      static_cast<std::size_t>(std::ranges::mismatch(bytes, expected_bytes).in1 - bytes.begin()) / sizeof(T);
  return testing::AssertionFailure() << "element " << i << " of " << actual.size() << " is "
                                     << testing::PrintToString(actual[i]) << ", not "
                                     << testing::PrintToString(expected[i]);
}

class ArrayTest : public test::DeviceTest {
 protected:
  template <class T>
  Buffer<T> upload(const std::vector<T>& values) const {
    return Buffer<T>{context(), values};
  }

  template <class T>
  std::vector<T> evaluate(const Expression<T>& expression) const {
    const Buffer<T> output{context(), expression.size()};
    assign(queue(), output, expression);
    return queue().read(output);
  }

  bool is_cpu() const { return device().kind() == DeviceKind::cpu; }

  /// A CPU's driver takes up to a second for each kernel, so there the rarer ones run only on request.
  bool builds_everything() const { return !is_cpu() || GTEST_FLAG_GET(also_run_disabled_tests); }

  /// Whether such kernels are left out of this test, which the report then says.
  bool leaves_out_rare(const std::string& kernels) const {
    return test::leaves_out(!builds_everything(), kernels + ": a CPU needs --gtest_also_run_disabled_tests");
  }

  /// With the device's own kernels, and then with the portable ones.
  void with_each_variant(const std::function<void()>& body) const {
    body();
    if (variant_for(device()) == Variant::portable || leaves_out_rare("the portable kernels")) return;
    SCOPED_TRACE("portable variant");
    const Forced forced{"arrays", "portable"};
    body();
  }

  /// Empty, odd, prime, and about the edges of runs, tiles and parts.
  static std::vector<std::size_t> lengths() {
    return {0, 1, 2, 7, 127, 1024, 2049, 4096, 8191, 16385, 65536, 140009};
  }

  /// Whether a test of billions of elements has the memory, and ends in seconds.
  bool can_hold(std::size_t bytes) const {
    return !is_cpu() && device().properties().max_allocation_bytes >= bytes &&
           context().free_memory() > 3 * bytes;
  }
};

}  // namespace kernwerk::arrays

#define KERNWERK_RARE_KERNELS() \
  if (!builds_everything()) GTEST_SKIP() << "on a CPU it needs --gtest_also_run_disabled_tests"

#define KERNWERK_NEEDS_FP64() \
  if (!device().properties().fp64) GTEST_SKIP() << "the device has no double precision"
