// The public filters over windows: their arguments, and their weights.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algo/image/window.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

using namespace imaging;

constexpr std::size_t max_taps = 65535;
constexpr std::size_t max_block = std::size_t{1} << 20;
constexpr std::size_t max_median = 65535;

bool is_volume(const Pixels& pixels) { return pixels.size().dimensions() == 3; }

Event run(const Call& call, const FilterOptions& options, const std::function<void(const Pass&)>& body) {
  call.require_same_size();
  call.require_same_channels();
  return call.run(options.after, {options.border, options.value}, body);
}

void check_window(const Call& call, const Extent& window) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (window[axis] < 1 || window[axis] > max_taps) {
      fail(ErrorKind::invalid_argument, "{}: the window is {}, but each side must be 1 to {}", call.name,
           size_text(window), max_taps);
    }
  }
  if (window[2] > 1 && !is_volume(call.from)) {
    fail(ErrorKind::invalid_argument, "{}: the window is {}, but the source is no volume", call.name,
         size_text(window));
  }
}

std::size_t checked_area(const Call& call, const Extent& window, std::size_t limit) {
  check_window(call, window);
  const std::size_t area = window[0] * window[1] * window[2];
  if (area > limit) {
    fail(ErrorKind::invalid_argument, "{}: a window of {} is past the limit of {} pixels", call.name,
         size_text(window), limit);
  }
  return area;
}

Block centred_block(const Call& call, const Extent& window, std::vector<float> weights) {
  if (const std::size_t area = checked_area(call, window, max_block); weights.size() != area) {
    fail(ErrorKind::invalid_argument, "{}: a window of {} needs {} values, but there are {}", call.name,
         size_text(window), area, weights.size());
  }
  return {window, {window[0] / 2, window[1] / 2, window[2] / 2}, std::move(weights)};
}

std::size_t checked_axis(const Call& call, Axis axis) {
  const auto index = static_cast<std::size_t>(axis);
  if (index >= (is_volume(call.from) ? 3 : 2)) {
    fail(ErrorKind::invalid_argument, "{}: a source of {} has no such axis", call.name,
         size_text(call.from.size()));
  }
  return index;
}

Event run_separable(const Call& call, Combine combine, const std::array<Line, 3>& lines,
                    const FilterOptions& options) {
  check_window(call, {lines[0].size(), lines[1].size(), lines[2].size()});
  return run(call, options, [&](const Pass& pass) { filter_separable(pass, combine, lines); });
}

/// The mean, minimum or maximum of a whole window.
Event run_flat(const Call& call, Combine combine, const Extent& window, const FilterOptions& options) {
  check_window(call, window);
  std::array<Line, 3> lines;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t taps = window[axis];
    lines[axis] = {std::vector(taps, combine == Combine::sum ? 1 / static_cast<float>(taps) : 1), taps / 2};
  }
  return run_separable(call, combine, lines, options);
}

Event run_masked(const Call& call, Combine combine, const Extent& window,
                 const std::vector<std::uint8_t>& mask, const FilterOptions& options) {
  const Block block = centred_block(call, window, {mask.begin(), mask.end()});
  const auto holes = std::ranges::count(mask, 0);
  if (holes == std::ssize(mask)) fail(ErrorKind::invalid_argument, "{}: the mask is all zeros", call.name);
  if (holes == 0) return run_flat(call, combine, window, options);
  return run(call, options, [&](const Pass& pass) { filter_block(pass, combine, block); });
}

Line gaussian_line(double sigma, const std::optional<Size>& given_radius) {
  if (!std::isfinite(sigma) || sigma < 0) {
    fail(ErrorKind::invalid_argument, "gaussian_blur: sigma is {}, but it must be 0 or more, and finite",
         sigma);
  }
  if (sigma < 1e-15) return {};
  const double radius = given_radius ? static_cast<double>(*given_radius) : std::floor(4 * sigma + 0.5);
  if (2 * radius + 1 > max_taps) {
    fail(ErrorKind::invalid_argument, "gaussian_blur: a radius of {} is past the limit of {}", radius,
         max_taps / 2);
  }
  std::vector<double> bell(2 * static_cast<std::size_t>(radius) + 1);
  for (std::size_t i = 0; i < bell.size(); ++i) {
    bell[i] = std::exp(-0.5 * std::pow((static_cast<double>(i) - radius) / sigma, 2));
  }
  const double sum = std::accumulate(bell.begin(), bell.end(), 0.0);
  Line line{std::vector<float>(bell.size()), bell.size() / 2};
  std::ranges::transform(bell, line.weights.begin(), [&](double v) { return static_cast<float>(v / sum); });
  return line;
}

}  // namespace

Event gaussian_blur(const Queue& queue, const Pixels& from, const Pixels& to, const Sigma& sigma,
                    const GaussianOptions& options) {
  return run_separable({"gaussian_blur", queue, from, to}, Combine::sum,
                       {gaussian_line(sigma.x, options.radius), gaussian_line(sigma.y, options.radius),
                        gaussian_line(is_volume(from) ? sigma.z : 0, options.radius)},
                       {options.after, options.border, options.value});
}

Event box_blur(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
               const FilterOptions& options) {
  return run_flat({"box_blur", queue, from, to}, Combine::sum, window, options);
}

Event convolve(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
               const std::vector<float>& weights, const FilterOptions& options) {
  const Call call{"convolve", queue, from, to};
  Block block = centred_block(call, window, {weights.rbegin(), weights.rend()});
  for (std::size_t axis = 0; axis < 3; ++axis) block.before[axis] = (window[axis] - 1) / 2;
  return run(call, options, [&](const Pass& pass) { filter_block(pass, Combine::sum, block); });
}

Event convolve_separable(const Queue& queue, const Pixels& from, const Pixels& to,
                         const std::array<std::vector<float>, 3>& weights, const FilterOptions& options) {
  std::array<Line, 3> lines;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::vector<float>& given = weights[axis];
    if (!given.empty()) lines[axis] = {{given.rbegin(), given.rend()}, (given.size() - 1) / 2};
  }
  return run_separable({"convolve_separable", queue, from, to}, Combine::sum, lines, options);
}

Event gradient(const Queue& queue, const Pixels& from, const Pixels& to, Axis axis,
               const FilterOptions& options) {
  const Call call{"gradient", queue, from, to};
  std::array<Line, 3> lines;
  lines[checked_axis(call, axis)] = {{-0.5F, 0, 0.5F}, 1};
  return run_separable(call, Combine::sum, lines, options);
}

Event sobel(const Queue& queue, const Pixels& from, const Pixels& to, Axis axis,
            const FilterOptions& options) {
  const Call call{"sobel", queue, from, to};
  return run_separable(call, Combine::sum, sobel_lines(view_of(from), checked_axis(call, axis)), options);
}

Event sobel_magnitude(const Queue& queue, const Pixels& from, const Pixels& to,
                      const FilterOptions& options) {
  return run({"sobel_magnitude", queue, from, to}, options, filter_sobel_magnitude);
}

Event median_blur(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
                  const FilterOptions& options) {
  const Call call{"median_blur", queue, from, to};
  checked_area(call, window, max_median);
  const SampleType type = type_of(view_of(from));
  const double value = options.value;
  if (options.border == Border::constant && type.bits < 32 &&
      !(value >= type.lowest && value <= type.highest && value == std::floor(value))) {
    fail(ErrorKind::invalid_argument,
         "median_blur: the border's value is {}, but samples are whole, from {} to {}", options.value,
         type.lowest, type.highest);
  }
  return run(call, options, [&](const Pass& pass) { filter_median(pass, window); });
}

Event erode(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
            const FilterOptions& options) {
  return run_flat({"erode", queue, from, to}, Combine::minimum, window, options);
}

Event dilate(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
             const FilterOptions& options) {
  return run_flat({"dilate", queue, from, to}, Combine::maximum, window, options);
}

Event erode_masked(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
                   const std::vector<std::uint8_t>& mask, const FilterOptions& options) {
  return run_masked({"erode_masked", queue, from, to}, Combine::minimum, window, mask, options);
}

Event dilate_masked(const Queue& queue, const Pixels& from, const Pixels& to, const Extent& window,
                    const std::vector<std::uint8_t>& mask, const FilterOptions& options) {
  return run_masked({"dilate_masked", queue, from, to}, Combine::maximum, window, mask, options);
}

}  // namespace kernwerk
