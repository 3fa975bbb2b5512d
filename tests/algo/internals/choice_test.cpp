// Forcing a choice, and finding a library kernel.

#include "algo/common/fitting.hpp"
#include "algo/common/forced.hpp"
#include "runtime/library.hpp"
#include "support/devices.hpp"

namespace kernwerk {
namespace {

enum class Colour { red, green };
constexpr std::array<std::string_view, 2> colour_names{"red", "green"};

TEST(Forced, TheLatestThatHasAnAnswerGivesIt) {
  const Forced outer{"paint", "green", {{"coats", 2}, {"litres", 5}}};
  {
    const Forced inner{"paint", "", {{"coats", 3}}}, other{"varnish", "red"};
    EXPECT_EQ(forced_variant<Colour>("paint", colour_names), Colour::green);
    EXPECT_EQ(forced_or("paint", "coats", 1), 3);
    EXPECT_EQ(forced_or("paint", "litres", 1), 5);
    EXPECT_EQ(forced_or("paint", "brushes", 1), 1);
    EXPECT_TRUE(inner.was_read());
    EXPECT_FALSE(other.was_read());
  }
  EXPECT_EQ(forced_or("paint", "coats", 1), 2);
  EXPECT_EQ(forced_variant<Colour>("varnish", colour_names), std::nullopt);
}

TEST(Forced, AnUnknownVariantIsRefused) {
  const Forced forced{"paint", "blue"};
  EXPECT_TRUE(test::fails_with(ErrorKind::invalid_argument, {"'blue'", "red, green"},
                               [] { forced_variant<Colour>("paint", colour_names); }));
}

TEST(KernelKey, KeepsItsPartsApartAtAnyLength) {
  const auto bytes = [](const KernelKey& key) { return std::string{std::string_view{key}}; };
  EXPECT_NE(bytes(KernelKey{"ab", "c"}), bytes(KernelKey{"a", "bc"}));
  for (const std::size_t length : {0U, 240U, 247U, 248U, 252U, 1000U}) {
    const std::string word(length, 'x');
    EXPECT_EQ(bytes(KernelKey{1, word, 2}), bytes(KernelKey{1, word, 2}));
    EXPECT_NE(bytes(KernelKey{1, word, 2}), bytes(KernelKey{1, word, 3}));
    EXPECT_NE(bytes(KernelKey{1, word, 2}), bytes(KernelKey{3, word, 2}));
  }
}

class LibraryKernels : public test::DeviceTest {};
KERNWERK_ON_EVERY_DEVICE(LibraryKernels);

TEST_P(LibraryKernels, AreDescribedOnceForAKeyAndBuiltOnceForASource) {
  int descriptions = 0;
  const auto describe = [&] {
    ++descriptions;
    return KernelSource{.text = "kernel void mark(global int* out) { *out = 1; }", .name = "mark"};
  };
  const Kernel first = library_kernel(context(), KernelKey{"test", 1}, describe);
  EXPECT_TRUE(library_kernel(context(), KernelKey{"test", 1}, describe) == first);
  EXPECT_EQ(descriptions, 1);
  EXPECT_TRUE(library_kernel(context(), KernelKey{"test", 2}, describe) == first);
  EXPECT_EQ(descriptions, 2);

  const FittedKernel fitted = fit_group(device(), SIZE_MAX, [&](std::size_t) { return Kernel{first}; });
  EXPECT_LE(fitted.group, first.max_group_size());
  EXPECT_GT(2 * fitted.group, first.max_group_size());
}

}  // namespace
}  // namespace kernwerk
