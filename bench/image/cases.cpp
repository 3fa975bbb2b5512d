#include "cases.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kernwerk::imaging {
namespace {

FilterOptions nearest() { return {.border = Border::nearest}; }

}  // namespace

std::vector<Case> all_cases() {
  return {{"gauss15", Kind::gaussian, 15},
          {"median5", Kind::median, 5},
          {"sobel", Kind::sobel},
          {"magnitude", Kind::magnitude},
          {"gauss5", Kind::gaussian, 5},
          {"gauss31", Kind::gaussian, 31},
          {"gauss61", Kind::gaussian, 61},
          {"gauss15.u8", Kind::gaussian, 15, true},
          {"gauss15.rgb", Kind::gaussian, 15, true, 3},
          {"gauss9.volume", Kind::gaussian, 9, false, 1, true},
          {"median3", Kind::median, 3},
          {"median5.u8", Kind::median, 5, true},
          {"convolve7", Kind::convolution, 7},
          {"erode7", Kind::erosion, 7},
          {"resize", Kind::resize},
          {"warp", Kind::warp}};
}

std::vector<float> Case::weights() const {
  std::vector<float> all;
  for (int i = -taps * taps / 2; i <= taps * taps / 2; ++i) {
    all.push_back(static_cast<float>(std::cos(i) / (taps * taps)));
  }
  return all;
}

Extent Case::size(std::size_t side) const {
  if (!volume) return {side, side};
  const std::size_t across = std::bit_ceil(static_cast<std::size_t>(std::cbrt(side * side)));
  return {across, across, std::max<std::size_t>(1, side * side / across / across)};
}

Extent Case::result_size(const Extent& from) const {
  return kind == Kind::resize ? Extent{from[0] * 3 / 4, from[1] * 3 / 4} : from;
}

void Case::run(const Queue& queue, const Pixels& from, const Pixels& to) const {
  const Extent window{taps, taps};
  switch (kind) {
    case Kind::gaussian:
      gaussian_blur(queue, from, to, sigma(), {.border = Border::nearest, .radius = taps / 2});
      break;
    case Kind::median:
      median_blur(queue, from, to, window, nearest());
      break;
    case Kind::sobel:
      sobel(queue, from, to, Axis::x, nearest());
      break;
    case Kind::magnitude:
      sobel_magnitude(queue, from, to, nearest());
      break;
    case Kind::convolution:
      convolve(queue, from, to, window, weights(), nearest());
      break;
    case Kind::erosion:
      erode(queue, from, to, window, nearest());
      break;
    case Kind::resize:
      resize(queue, from, to);
      break;
    case Kind::warp:
      warp_affine(queue, from, to, small_turn, {.border = Border::nearest});
      break;
  }
}

reference::Picture Case::definition(const reference::Picture& in) const {
  const Extent window{taps, taps};
  const std::vector<double> bell = reference::bell(sigma(), taps / 2);
  const std::vector<float> dense = weights();
  switch (kind) {
    case Kind::gaussian: {
      const reference::Picture across = reference::convolve(in, {bell, {1}, {1}}, nearest());
      return reference::convolve(across, {{{1}, bell, volume ? bell : std::vector{1.0}}}, nearest());
    }
    case Kind::median:
      return reference::rank(in, window, taps * taps / 2, nearest());
    case Kind::sobel:
      return reference::sobel(in, Axis::x, nearest());
    case Kind::magnitude:
      return reference::sobel_magnitude(in, nearest());
    case Kind::convolution:
      return reference::convolve(in, window, {dense.begin(), dense.end()}, nearest());
    case Kind::erosion:
      return reference::rank(in, window, 0, nearest());
    case Kind::resize:
      return reference::resize(in, result_size(in.size), Interpolation::linear);
    default:
      return reference::warp(in, in.size, small_turn, {.border = Border::nearest});
  }
}

}  // namespace kernwerk::imaging
