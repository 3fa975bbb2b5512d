#pragma once

/// @file
/// Image filters.
///
/// A filter reads `from` and writes `to`. They may differ in type and pitch, and may share memory. Integer
/// results are rounded and clamped. docs/image-filters.md has the definitions.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <kernwerk/pixels.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk {

/// What lies beyond the edges of a row abcd.
enum class Border {
  constant,  ///< kk|abcd|kk
  nearest,   ///< aa|abcd|dd
  reflect,   ///< ba|abcd|dc
  mirror,    ///< cb|abcd|cb
  wrap,      ///< cd|abcd|ab
};

/// A direction in an image: x runs along a row, y from row to row, and z from slice to slice.
enum class Axis { x, y, z };

/// How values between pixels' centres are found.
enum class Interpolation { nearest, linear, cubic, area };

/// Options of the filters that look at a pixel's neighbours.
struct FilterOptions {
  std::vector<Event> after;
  Border border = Border::reflect;
  float value = 0;  ///< What lies beyond a constant border.
};

/// Options of `gaussian_blur`.
struct GaussianOptions {
  std::vector<Event> after;
  Border border = Border::reflect;
  float value = 0;
  std::optional<Size> radius;  ///< By default 4 sigma, rounded.
};

/// Options of `resize`.
struct ResizeOptions {
  std::vector<Event> after;
  Interpolation interpolation = Interpolation::linear;
};

/// Options of `warp_affine`.
struct WarpOptions {
  std::vector<Event> after;
  Border border = Border::constant;
  float value = 0;
  Interpolation interpolation = Interpolation::linear;  ///< Any but `area`.
};

/// Options of `to_grey`.
struct GreyOptions {
  std::vector<Event> after;
  bool blue_first = false;  ///< The channels are in the order blue, green, red.
};

/// A Gaussian's standard deviation in pixels, for each axis. An axis with 0 is left as it is.
struct Sigma {
  Sigma(double all) : x{all}, y{all}, z{all} {}
  Sigma(double along_x, double along_y, double along_z = 0) : x{along_x}, y{along_y}, z{along_z} {}
  double x, y, z;
};

/// Smooths with a Gaussian.
KERNWERK_API Event gaussian_blur(const Queue& queue, const Pixels& from, const Pixels& to, const Sigma& sigma,
                                 const GaussianOptions& options = {});

/// The mean of a window.
KERNWERK_API Event box_blur(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
                            const FilterOptions& options = {});

/// Convolves with a window of weights, which are given row by row.
KERNWERK_API Event convolve(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
                            const std::vector<float>& weights, const FilterOptions& options = {});

/// Convolves with a list of weights for x, then y, then z. An axis without any is left as it is.
KERNWERK_API Event convolve_separable(const Queue& queue, const Pixels& from, const Pixels& to,
                                      const std::array<std::vector<float>, 3>& weights,
                                      const FilterOptions& options = {});

/// Half the difference between the next pixel and the one before.
KERNWERK_API Event gradient(const Queue& queue, const Pixels& from, const Pixels& to, Axis axis,
                            const FilterOptions& options = {});

/// Sobel's derivative: the weights (-1, 0, 1) along the axis, and (1, 2, 1) along the others.
KERNWERK_API Event sobel(const Queue& queue, const Pixels& from, const Pixels& to, Axis axis,
                         const FilterOptions& options = {});

/// The length of the vector of every axis's sobel().
KERNWERK_API Event sobel_magnitude(const Queue& queue, const Pixels& from, const Pixels& to,
                                   const FilterOptions& options = {});

/// The median of a window.
KERNWERK_API Event median_blur(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
                               const FilterOptions& options = {});

/// The minimum of a window.
KERNWERK_API Event erode(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
                         const FilterOptions& options = {});
/// The maximum of a window.
KERNWERK_API Event dilate(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
                          const FilterOptions& options = {});

/// The minimum over the places where `mask`, which fills the window row by row, is not 0.
KERNWERK_API Event erode_masked(const Queue& queue, const Pixels& from, const Pixels& to,
                                const Extent& window, const std::vector<std::uint8_t>& mask,
                                const FilterOptions& options = {});
/// The maximum over the places where `mask`, which fills the window row by row, is not 0.
KERNWERK_API Event dilate_masked(const Queue& queue, const Pixels& from, const Pixels& to,
                                 const Extent& window, const std::vector<std::uint8_t>& mask,
                                 const FilterOptions& options = {});

/// Scales an image to the width and height of `to`.
KERNWERK_API Event resize(const Queue& queue, const Pixels& from, const Pixels& to,
                          const ResizeOptions& options = {});

/// to(x, y) = from(m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]), with pixels' centres at whole numbers.
KERNWERK_API Event warp_affine(const Queue& queue, const Pixels& from, const Pixels& to,
                               const std::array<double, 6>& m, const WarpOptions& options = {});

/// `high` where a sample is above `level`, and 0 elsewhere.
KERNWERK_API Event threshold(const Queue& queue, const Pixels& from, const Pixels& to, double level,
                             double high, const CommandOptions& options = {});

/// The level that best parts one channel's samples in two, by Otsu's method. It blocks.
KERNWERK_API double otsu_level(const Queue& queue, const Pixels& from, const CommandOptions& options = {});

/// 0.299 red + 0.587 green + 0.114 blue, from 3 or 4 channels to one.
KERNWERK_API Event to_grey(const Queue& queue, const Pixels& from, const Pixels& to,
                           const GreyOptions& options = {});

}  // namespace kernwerk
