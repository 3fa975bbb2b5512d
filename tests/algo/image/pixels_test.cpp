// Resampling, filters of single pixels, and what all filters promise about their arguments.

#include <algorithm>
#include <cmath>

#include "runtime/library.hpp"
#include "trial.hpp"

namespace kernwerk::imaging {
namespace {

using test::fails_with;

TEST_P(Filters, Resize) {
  using enum Interpolation;
  for (const Interpolation how : {nearest, linear, cubic, area}) {
    const Format own = how == linear || how == area ? Format{} : Format{Type::u8, Type::u8, 3};
    for (const Format& format : formats({own})) {
      for (const Extent& size : {Extent{1, 1}, {21, 15}, {42, 30}, {131, 7}, {5, 67}}) {
        check(resizing(size, how), format, {42, 30}, Border::nearest, false);
      }
      check(resizing({5, 4, 2}, how), format, {1, 2, 2}, Border::nearest, true);
    }
  }
}

TEST_P(Filters, Warp) {
  const std::array turn{0.83171, -0.45113, 3.21007, 0.51931, 0.97717, -9.70113};
  check_planes(warping({41, 35}, turn, Interpolation::linear));
  check_planes(warping({41, 35}, turn, Interpolation::nearest), {Type::u16, Type::u16, 4});
  check_planes(warping({41, 35}, turn, Interpolation::cubic), {Type::u8, Type::u8, 3});
  // Where a float has no digits left for the fraction.
  check(warping({9, 9}, {1, 0, 3e6 + 0.3, 0, 1, 0.1}, Interpolation::linear), {}, {9001, 2}, Border::wrap,
        true);
}

TEST_P(Filters, ABorderOfNanStaysOutside) {
  const Picture in = random_picture(Type::f32, {5, 4}, 1, 1);
  const Stored image{context(), in, Type::f32, true};
  warp_affine(queue(), image.pixels(), image.pixels(), {1, 0, 1, 0, 1, 0}, {.value = NAN});
  const auto shifted = [&](long x, long y, long, long) { return x == 4 ? NAN : in.at(x + 1, y, 0, 0); };
  EXPECT_TRUE(image.holds(queue(), reference::generate(in.size, 1, shifted), 0));
}

TEST_P(Filters, Threshold) {
  const Trial trial{[&](const Pixels& from, const Pixels& to, const FilterOptions&) {
                      threshold(queue(), from, to, 50, 200);
                    },
                    [](Picture picture, const FilterOptions&) {
                      for (double& sample : picture.samples) sample = sample > 50 ? 200 : 0;
                      return picture;
                    }};
  for (const Format& format : formats({{Type::u8, Type::u8, 3}})) check_planes(trial, format);
  check_volumes(trial);

  // The float nearest to 0.1 is above it.
  const Buffer<float> x{context(), std::vector<float>{0.1F, std::nextafter(0.1F, 0.F), NAN, INFINITY}};
  threshold(queue(), {x, {4, 1}}, {x, {4, 1}}, 0.1, 1);
  EXPECT_EQ(queue().read(x), (std::vector<float>{1, 0, 0, 1}));
}

TEST_P(Filters, Grey) {
  for (const bool blue_first : {false, true}) {
    const Trial trial{[&](const Pixels& from, const Pixels& to, const FilterOptions&) {
                        to_grey(queue(), from, to, {.blue_first = blue_first});
                      },
                      [&](const Picture& in, const FilterOptions&) {
                        return reference::generate(in.size, 1, [&](long x, long y, long z, long) {
                          return 0.299 * in.at(x, y, z, blue_first ? 2 : 0) + 0.587 * in.at(x, y, z, 1) +
                                 0.114 * in.at(x, y, z, blue_first ? 0 : 2);
                        });
                      },
                      1};
    check_planes(trial, blue_first ? Format{Type::u16, Type::f32, 4} : Format{Type::u8, Type::u8, 3});
  }
}

TEST_P(Filters, NoLevelBeatsOtsus) {
  for (const Type type : {Type::u8, Type::i16, Type::f32}) {
    Picture in = random_picture(type, {37, 9, 2}, 1, 5);
    for (std::size_t i = 0; i < in.samples.size(); i += 2) in.samples[i] = std::round(in.samples[i] / 3);
    std::vector<double> levels = in.samples;
    if (type == Type::f32) {
      const auto [low, high] = std::ranges::minmax(in.samples);
      levels.clear();
      for (int i = 1; i < 256; ++i) levels.push_back(low + (high - low) * i / 256);
    }
    double least = INFINITY;
    for (const double level : levels) least = std::min(least, reference::scatter_within_classes(in, level));

    const double level = otsu_level(queue(), Stored{context(), in, type, false}.pixels());
    // Floats are taken at their bins' centres.
    EXPECT_NEAR(reference::scatter_within_classes(in, level) / least, 1, type == Type::f32 ? 1e-3 : 1e-12);
  }
}

TEST_P(Filters, OtsuAtTheExtremes) {
  const auto level_of = [&]<class T>(const std::vector<T>& samples) {
    return otsu_level(queue(), {Buffer<T>{context(), samples}, {samples.size(), 1}});
  };
  EXPECT_EQ(level_of(std::vector<std::uint8_t>{9, 9, 9}), 9);
  EXPECT_EQ(level_of(std::vector<std::uint8_t>{0, 255, 254, 1}), 1);
  EXPECT_EQ(level_of(std::vector<float>{2.5F, NAN, 2.5F}), 2.5);
  EXPECT_EQ(level_of(std::vector<float>{0, 256, INFINITY, 3, NAN, 250}), 3);
  EXPECT_EQ(level_of(std::vector<float>{1, std::nextafter(1.F, 2.F)}), 1);
  EXPECT_NEAR(level_of(std::vector<float>{-3e38F, 3e38F, 2.9e38F}), -3e38, 3e36);
  EXPECT_TRUE(fails_with(ErrorKind::numerical, {"finite"}, [&] { level_of(std::vector<float>{NAN}); }));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"empty"}, [&] { level_of(std::vector<float>{}); }));
}

TEST_P(Filters, EmptyImagesAreNoWork) {
  const Buffer<float> none{context(), 0};
  const std::size_t compiled = compile_count();
  for (const Extent& size : {Extent{0, 0}, {0, 5}, {5, 0}, {5, 5, 0}}) {
    const Pixels image{none, size};
    for (const Trial& trial : {gaussian(1, 2), separable({3, 3}), dense({3, 3}), magnitude(), median({3, 3}),
                               erosion({3, 3}), dilation({2, 1}, {0, 1}), resizing(size, Interpolation::area),
                               warping(size, {1, 0, 0, 0, 1, 0}, Interpolation::linear)}) {
      trial.filter(image, image, {});
    }
    box_blur(queue(), image, image, {3, 3}).wait();
    sobel(queue(), image, image, Axis::x).wait();
    gradient(queue(), image, image, Axis::y).wait();
    threshold(queue(), image, image, 0, 1).wait();
    to_grey(queue(), {none, size, {.channels = 3}}, image).wait();
  }
  EXPECT_EQ(compile_count(), compiled);
}

TEST_P(Filters, InPlaceAndBetweenCrops) {
  const Picture in = random_picture(Type::f32, {300, 40}, 1, 2);
  const Trial blur = gaussian(2.5, 7);
  const Stored whole{context(), in, Type::f32, true};
  blur.filter(whole.pixels(), whole.pixels(), {});
  EXPECT_TRUE(whole.holds(queue(), blur.definition(in, {}), 1e-4));

  const Extent part{290, 30};
  const Stored image{context(), in, Type::f32, true};
  blur.filter(image.pixels().crop({1, 2}, part), image.pixels().crop({10, 10}, part), {});
  const Picture blurred = blur.definition(
      reference::generate(part, 1, [&](long x, long y, long, long) { return in.at(x + 1, y + 2, 0, 0); }),
      {});
  const auto pasted = [&](long x, long y, long, long) {
    return x < 10 || y < 10 ? in.at(x, y, 0, 0) : blurred.at(x - 10, y - 10, 0, 0);
  };
  EXPECT_TRUE(image.holds(queue(), reference::generate(in.size, 1, pasted), 1e-4));
}

TEST_P(Filters, AreCommandsOfAnyQueue) {
  const Queue loose{context(), {.out_of_order = true}};
  const Buffer<float> x{context(), 6 * 5 * 4}, y{context(), x.size()};
  const Pixels from{x, {6, 5, 4}}, to{y, {6, 5, 4}};
  const Event blurred = box_blur(loose, from, to, {2, 2, 2}, {.after = {loose.fill(x, 8)}});
  EXPECT_EQ(otsu_level(loose, to, {{blurred}}), 8);

  const Recording recording = queue().record([&](const Queue& taker) {
    box_blur(taker, from, to, {2, 2, 2});
  });
  for (const float value : {3.F, 5.F}) {
    queue().fill(x, value);
    queue().replay(recording);
    EXPECT_EQ(queue().read(y), std::vector(y.size(), value));
  }
}

TEST_P(Filters, MistakesAreNamed) {
  const Queue& q = queue();
  const Buffer<std::uint8_t> bytes{context(), 100};
  const Pixels a{bytes, {5, 4}}, b{bytes, {4, 5}}, rgb{bytes, {5, 4}, {.channels = 3}};
  const auto refused = [](const std::vector<std::string>& parts, const std::function<void()>& call) {
    EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, parts, call)) << parts[0];
  };
  refused({"needs 101", "has 100"}, [&] { Pixels(bytes, {5, 4}, {.pitch = 32}); });
  refused({"pitch 14", "15"}, [&] { Pixels(bytes, {5, 4}, {.channels = 3, .pitch = 14}); });
  refused({"slice pitch 19"}, [&] { Pixels(bytes, {5, 4, 2}, {.slice_pitch = 19}); });
  refused({"larger than any"}, [&] { Pixels(bytes, {5, 4}, {.pitch = SIZE_MAX / 2 + 1}); });
  refused({"5 channels"}, [&] { Pixels(bytes, {1, 1}, {.channels = 5}); });
  refused({"limit"}, [&] { Pixels(bytes, {SIZE_MAX, 2}); });
  refused({"crop", "5x4"}, [&] { a.crop({3, 0}, {3, 1}); });
  refused({"gaussian_blur", "5x4", "4x5"}, [&] { gaussian_blur(q, a, b, 1); });
  refused({"3 channels"}, [&] { resize(q, rgb, a); });
  refused({"sigma is -1"}, [&] { gaussian_blur(q, a, a, -1); });
  refused({"sigma is nan"}, [&] { gaussian_blur(q, a, a, NAN); });
  refused({"radius", "limit"}, [&] { gaussian_blur(q, a, a, 1e30); });
  refused({"0x3"}, [&] { box_blur(q, a, a, {0, 3}); });
  refused({"no volume"}, [&] { erode(q, a, a, {3, 3, 3}); });
  refused({"no such axis"}, [&] { sobel(q, a, a, Axis::z); });
  refused({"needs 9", "are 2"}, [&] { convolve(q, a, a, {3, 3}, {1, 2}); });
  refused({"all zeros"}, [&] { dilate_masked(q, a, a, {2, 1}, {0, 0}); });
  refused({"999x999", "limit"}, [&] { median_blur(q, a, a, {999, 999}); });
  refused({"is 300"}, [&] { median_blur(q, a, a, {3, 3}, {.border = Border::constant, .value = 300}); });
  refused({"source is empty"}, [&] { resize(q, {bytes, {0, 4}}, a); });
  refused({"depth"}, [&] { resize(q, {bytes, {5, 4, 2}}, a); });
  refused({"matrix"}, [&] { warp_affine(q, a, b, {NAN, 0, 0, 0, 1, 0}); });
  refused({"interpolation"}, [&] { warp_affine(q, a, b, {}, {.interpolation = Interpolation::area}); });
  refused({"to_grey"}, [&] { otsu_level(q, rgb); });
  refused({"from 1"}, [&] { to_grey(q, a, a); });
  refused({"context"}, [&] { sobel_magnitude(Queue{Context{device()}}, a, a); });
}

}  // namespace
}  // namespace kernwerk::imaging
