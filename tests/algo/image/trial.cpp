#include "trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kernwerk::imaging {
namespace {

constexpr double surroundings = 113;

const char* name_of(Type type) {
  return std::array{"u8", "u16", "i16", "f32"}[static_cast<std::size_t>(type)];
}

std::pair<double, double> range_of(Type type) {
  constexpr std::array<std::pair<double, double>, 4> ranges{
      {{0, 255}, {0, 65535}, {-32768, 32767}, {-100, 100}}};
  return ranges[static_cast<std::size_t>(type)];
}

/// Their magnitudes add up to 1.
std::vector<float> random_weights(std::size_t count, std::uint32_t seed) {
  std::vector<float> weights = test::random_floats(count, seed);
  float sum = 0;
  for (const float weight : weights) sum += std::abs(weight);
  for (float& weight : weights) weight /= sum;
  return weights;
}

std::vector<double> widened(const std::vector<float>& values) { return {values.begin(), values.end()}; }

}  // namespace

Picture random_picture(Type type, const Extent& size, long channels, std::uint32_t seed) {
  std::mt19937 engine{seed};
  const std::pair range = range_of(type);
  return reference::generate(size, channels, [&](long, long, long, long) {
    const double value = std::lerp(range.first, range.second, static_cast<double>(engine()) * 0x1p-32);
    return type == Type::f32 ? static_cast<float>(value) : std::round(value);
  });
}

Stored::Stored(const Context& context, const Picture& picture, Type type, bool aligned) : type_{type} {
  const Extent& size = picture.size;
  const std::size_t length = size[0] * static_cast<std::size_t>(picture.channels), first = aligned ? 16 : 5;
  const std::size_t pitch = length / 4 * 4 + (aligned ? 8 : 5), slice_pitch = pitch * (size[1] + 1);
  std::vector all(first + slice_pitch * size[2], surroundings);
  for (std::size_t i = 0; i < picture.samples.size(); ++i) {
    const std::size_t row = i / length;
    places_.push_back(first + row / size[1] * slice_pitch + row % size[1] * pitch + i % length);
    all[places_.back()] = picture.samples[i];
  }
  const auto store = [&]<class T>(T) {
    const Buffer<T> buffer{context, std::vector<T>(all.begin(), all.end())};
    pixels_.emplace(buffer.view(first, all.size() - first), size,
                    PixelOptions{picture.channels, pitch, slice_pitch});
    read_ = [buffer](const Queue& queue) {
      const std::vector<T> values = queue.read(buffer);
      return std::vector<double>(values.begin(), values.end());
    };
  };
  if (type == Type::u8) store(std::uint8_t{});
  if (type == Type::u16) store(std::uint16_t{});
  if (type == Type::i16) store(std::int16_t{});
  if (type == Type::f32) store(float{});
}

testing::AssertionResult Stored::holds(const Queue& queue, const Picture& expected, double tolerance) const {
  std::vector<double> all = read_(queue);
  const auto [lowest, highest] = range_of(type_);
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const double found = std::exchange(all[places_[i]], surroundings);
    const double wanted =
        type_ == Type::f32 ? expected.samples[i] : std::clamp(expected.samples[i], lowest, highest);
    if (found == wanted || (std::isnan(found) && std::isnan(wanted))) continue;
    if (!(std::abs(found - wanted) <= tolerance + (type_ == Type::f32 ? 0 : 0.5))) {
      return testing::AssertionFailure() << "sample " << i << " is " << found << ", not " << wanted;
    }
  }
  if (std::ranges::count(all, surroundings) != std::ssize(all)) {
    return testing::AssertionFailure() << "something outside the image was written";
  }
  return testing::AssertionSuccess();
}

std::vector<Format> Filters::formats(std::vector<Format> on_every_device) const {
  if (!test::leaves_out(on_cpu(), "16-bit formats, slow to build for a CPU")) {
    on_every_device.insert(on_every_device.end(), {{Type::u16, Type::u16, 4}, {Type::i16, Type::u8, 2}});
  }
  return on_every_device;
}

void Filters::check(const Trial& trial, const Format& format, const Extent& size, Border border,
                    bool aligned) const {
  const FilterOptions options{.border = border, .value = 37};
  const Picture in = random_picture(format.from, size, format.channels, static_cast<std::uint32_t>(size[0]));
  const Picture expected = trial.definition(in, options);
  const Stored from{context(), in, format.from, aligned};
  const Stored to{context(), random_picture(format.to, expected.size, expected.channels, 1), format.to,
                  aligned};
  trial.filter(from.pixels(), to.pixels(), options);
  EXPECT_TRUE(to.holds(queue(), expected, 1e-6 * trial.gain * range_of(format.from).second)) << fmt::format(
      "{}x{}x{} of {} {} to {}, border {}, aligned {}", size[0], size[1], size[2], format.channels,
      name_of(format.from), name_of(format.to), static_cast<int>(border), aligned);
}

void Filters::check_planes(const Trial& trial, const Format& format) const {
  for (const Border border : all_borders) {
    for (const Extent& size : {Extent{1, 1}, {2, 3}, {19, 1}, {1, 7}, {15, 15}})
      check(trial, format, size, border, false);
    check(trial, format, {47, 37}, border, border == Border::wrap);
  }
  for (const Border border : {Border::constant, Border::mirror}) {
    check(trial, format, {331 / format.channels, 43}, border, true);
  }
}

void Filters::check_volumes(const Trial& trial, const Format& format) const {
  for (const Border border : all_borders) {
    check(trial, format, {2, 1, 3}, border, false);
    check(trial, format, {37, 11, 9}, border, border != Border::wrap);
  }
}

Trial Filters::gaussian(double sigma, long radius) const {
  return {[=, this](const Pixels& from, const Pixels& to, const FilterOptions& options) {
            gaussian_blur(queue(), from, to, sigma,
                          {.border = options.border, .value = options.value, .radius = radius});
          },
          [=](const Picture& in, const FilterOptions& options) {
            const std::vector<double> bell = reference::bell(sigma, radius);
            return reference::convolve(in, {bell, bell, in.size.dimensions() == 3 ? bell : std::vector{1.0}},
                                       options);
          },
          1};
}

Trial Filters::separable(const Extent& window) const {
  std::array lines{random_weights(window[0], 1), random_weights(window[1], 2), random_weights(window[2], 3)};
  if (window.dimensions() < 3) lines[2] = {1};
  return {
      [=, this](const Pixels& from, const Pixels& to, const FilterOptions& options) {
        convolve_separable(queue(), from, to, lines, options);
      },
      [=](const Picture& in, const FilterOptions& options) {
        return reference::convolve(in, {widened(lines[0]), widened(lines[1]), widened(lines[2])}, options);
      },
      1};
}

Trial Filters::dense(const Extent& window) const {
  const std::vector<float> weights = random_weights(window[0] * window[1] * window[2], 4);
  return {[=, this](const Pixels& from, const Pixels& to, const FilterOptions& options) {
            convolve(queue(), from, to, window, weights, options);
          },
          [=](const Picture& in, const FilterOptions& options) {
            return reference::convolve(in, window, widened(weights), options);
          },
          1};
}

Trial Filters::magnitude() const {
  return {[this](const Pixels& from, const Pixels& to, const FilterOptions& options) {
            sobel_magnitude(queue(), from, to, options);
          },
          reference::sobel_magnitude, 32};
}

Trial Filters::median(const Extent& window) const {
  return {[=, this](const Pixels& from, const Pixels& to, const FilterOptions& options) {
            median_blur(queue(), from, to, window, options);
          },
          [=](const Picture& in, const FilterOptions& options) {
            return reference::rank(in, window, static_cast<long>(window[0] * window[1] * window[2] / 2),
                                   options);
          }};
}

Trial Filters::erosion(const Extent& window, const std::vector<std::uint8_t>& mask) const {
  return {[=, this](const Pixels& from, const Pixels& to, const FilterOptions& options) {
            mask.empty() ? erode(queue(), from, to, window, options)
                         : erode_masked(queue(), from, to, window, mask, options);
          },
          [=](const Picture& in, const FilterOptions& options) {
            return reference::rank(in, window, 0, options, mask);
          }};
}

Trial Filters::dilation(const Extent& window, const std::vector<std::uint8_t>& mask) const {
  return {[=, this](const Pixels& from, const Pixels& to, const FilterOptions& options) {
            mask.empty() ? dilate(queue(), from, to, window, options)
                         : dilate_masked(queue(), from, to, window, mask, options);
          },
          [=](const Picture& in, const FilterOptions& options) {
            return reference::rank(in, window, -1, options, mask);
          }};
}

Trial Filters::resizing(const Extent& size, Interpolation interpolation) const {
  return {[=, this](const Pixels& from, const Pixels& to, const FilterOptions&) {
            resize(queue(), from, to, {.interpolation = interpolation});
          },
          [=](const Picture& in, const FilterOptions&) { return reference::resize(in, size, interpolation); },
          interpolation == Interpolation::nearest ? 0. : 2.};
}

Trial Filters::warping(const Extent& size, const std::array<double, 6>& m,
                       Interpolation interpolation) const {
  return {[=, this](const Pixels& from, const Pixels& to, const FilterOptions& options) {
            warp_affine(queue(), from, to, m, {{}, options.border, options.value, interpolation});
          },
          [=](const Picture& in, const FilterOptions& options) {
            return reference::warp(in, size, m, {{}, options.border, options.value, interpolation});
          },
          interpolation == Interpolation::nearest ? 0. : 2.};
}

KERNWERK_ON_EVERY_DEVICE(Filters);

}  // namespace kernwerk::imaging
