#include "reference/image.hpp"

#include "checks.hpp"

namespace kernwerk::selftest {
namespace {

/// Random grey levels on the host and the device, and room for a result.
template <class T>
struct Photo {
  explicit Photo(const Trial& t, const Extent& size = {261, 71}, std::size_t channels = 1)
      : host{size, static_cast<long>(channels), whole_noise(size[0] * size[1] * size[2] * channels, 1, 256)},
        result{t.context, host.samples.size()},
        from{t.upload<T>(host.samples), size, {channels}},
        to{result, size, {channels}} {}

  reference::Picture host;
  Buffer<T> result;
  Pixels from, to;
};

void linear_filters(const Trial& t) {
  constexpr double tolerance = roundings<float>(16);
  const Photo<float> p{t};
  const Reals bell = reference::bell(1.5, 6), weights = noise(15, 2);
  gaussian_blur(t.queue, p.from, p.to, 1.5);
  t.near("a Gaussian blur", p.result, reference::convolve(p.host, {bell, bell, {1}}, {}).samples, tolerance);
  box_blur(t.queue, p.from, p.to, {21, 3});
  t.near("a box blur", p.result, reference::convolve(p.host, {21, 3}, Reals(63, 1.0 / 63), {}).samples,
         tolerance);
  const FilterOptions wrapped{.border = Border::wrap};
  convolve(t.queue, p.from, p.to, {5, 3}, converted<float>(weights), wrapped);
  t.near("a convolution", p.result, reference::convolve(p.host, {5, 3}, weights, wrapped).samples, tolerance);

  const Photo<float> volume{t, {37, 19, 11}};
  sobel_magnitude(t.queue, volume.from, volume.to);
  t.near("Sobel's magnitude in a volume", volume.result, reference::sobel_magnitude(volume.host, {}).samples,
         tolerance);
}

void rank_filters(const Trial& t) {
  const Photo<std::uint8_t> p{t};
  median_blur(t.queue, p.from, p.to, {3, 3});
  t.same("a median of 3 x 3", p.result, reference::rank(p.host, {3, 3}, 4, {}).samples);
  // Past 81 pixels, a median takes another kernel.
  median_blur(t.queue, p.from, p.to, {11, 9});
  t.same("a median of 11 x 9", p.result, reference::rank(p.host, {11, 9}, 49, {}).samples);
  erode(t.queue, p.from, p.to, {5, 3});
  t.same("an erosion", p.result, reference::rank(p.host, {5, 3}, 0, {}).samples);
  const std::vector<std::uint8_t> cross{0, 1, 0, 1, 1, 1, 0, 1, 0};
  dilate_masked(t.queue, p.from, p.to, {3, 3}, cross);
  t.same("a dilation by a cross", p.result, reference::rank(p.host, {3, 3}, -1, {}, cross).samples);
}

void resampling(const Trial& t) {
  // Positions are floats, and a pixel may differ from the next by the whole range.
  constexpr double tolerance = 1e-4;
  const Photo<float> p{t, {131, 71}, 3}, smaller{t, {67, 29}, 3};
  for (const auto& [what, how] :
       {std::pair{"a linear resize", Interpolation::linear}, {"a resize by area", Interpolation::area}}) {
    resize(t.queue, p.from, smaller.to, {.interpolation = how});
    t.near(what, smaller.result, reference::resize(p.host, smaller.host.size, how).samples, tolerance);
  }
  const std::array turn{0.9, -0.3, 11.2, 0.35, 1.1, -7.7};
  const WarpOptions cubic{.interpolation = Interpolation::cubic};
  warp_affine(t.queue, p.from, p.to, turn, cubic);
  t.near("a cubic warp", p.result, reference::warp(p.host, p.host.size, turn, cubic).samples, tolerance);
}

void levels(const Trial& t) {
  const Photo<std::uint8_t> p{t};
  const Reals& grey = p.host.samples;
  threshold(t.queue, p.from, p.to, 100, 7);
  t.same("a threshold", p.result,
         tabulated(grey.size(), [&](std::size_t i) { return grey[i] > 100 ? 7.0 : 0; }));

  const auto scatter_at = [&](auto level) {
    return reference::scatter_within_classes(p.host, static_cast<double>(level));
  };
  t.near("the scatter at Otsu's level", {scatter_at(otsu_level(t.queue, p.from))},
         {std::ranges::min(tabulated(255, scatter_at))}, 1e-9);

  const Photo<std::uint8_t> colour{t, p.host.size, 3};
  const Photo<float> mixed{t};
  to_grey(t.queue, colour.from, mixed.to);
  const Reals expected = tabulated(grey.size(), [&](std::size_t i) {
    const double* pixel = &colour.host.samples[3 * i];
    return 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
  });
  t.near("grey from colour", mixed.result, expected, roundings<float>(8));
}

}  // namespace

Checks image_checks() {
  return {{"image.linear", linear_filters},
          {"image.rank", rank_filters},
          {"image.resampling", resampling},
          {"image.levels", levels}};
}

}  // namespace kernwerk::selftest
