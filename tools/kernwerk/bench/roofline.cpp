// GFLOP/s against operations per byte, both logarithmic: each device's ceilings as a roof, its results below.

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "bench/results.hpp"

namespace kernwerk::command {
namespace {

constexpr double left = 70, right = 770, top = 20, bottom = 440, line_height = 18;

/// Okabe and Ito's colours, which the colour-blind tell apart.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};

/// Whole powers of ten, from `start` to `end` on the page.
struct Axis {
  double start, end;
  int low = 99, high = -99;

  void include(double value) {
    const double power = std::clamp(std::log10(value), -9.0, 18.0);
    low = std::min(low, static_cast<int>(std::floor(power - 0.1)));
    high = std::max(high, static_cast<int>(std::ceil(power + 0.1)));
  }
  double at(double value) const { return start + (end - start) * (std::log10(value) - low) / (high - low); }
};

std::string label(double x, double y, std::string_view words, std::string_view attributes) {
  std::string escaped;
  for (const char c : words)
    escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string{c};
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes, escaped);
}

std::string frame(const Axis& x, const Axis& y) {
  std::string svg;
  for (int power = x.low; power <= x.high; ++power) {
    const double value = std::pow(10, power);
    svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='#ddd'/>\n", x.at(value), top, bottom);
    svg += label(x.at(value), bottom + 16, fmt::format("{:.9g}", value), "text-anchor='middle'");
  }
  for (int power = y.low; power <= y.high; ++power) {
    const double value = std::pow(10, power);
    svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#ddd'/>\n", left, y.at(value), right);
    svg += label(left - 6, y.at(value) + 4, fmt::format("{:.9g}", value), "text-anchor='end'");
  }
  svg +=
      label((left + right) / 2, bottom + 34, "Operations per byte of memory traffic", "text-anchor='middle'");
  return svg + label(-(top + bottom) / 2, 14, "GFLOP/s", "text-anchor='middle' transform='rotate(-90)'");
}

bool is_point(const Result& r) { return !r.is_ceiling && r.gflops > 0 && r.flops_per_byte > 0; }
bool is_roof(const Result& r) { return r.is_ceiling && r.gflops > 0; }

std::string marks(const DeviceResults& device, const Axis& x, const Axis& y, const char* colour) {
  std::string svg;
  const Result* memory = device.find(memory_ceiling);
  const double first = std::pow(10, x.low);
  std::vector<std::array<double, 2>> labels;
  for (const Result& r : device.results) {
    if (is_roof(r) && memory && memory->rate > 0) {
      svg +=
          fmt::format("<path d='M{} {:.1f}L{:.1f} {:.1f}H{}' fill='none' stroke='{}' stroke-width='{}'/>\n",
                      left, y.at(first * memory->rate), x.at(r.gflops / memory->rate), y.at(r.gflops), right,
                      colour, r.name == float_ceiling ? 2 : 0.7);
      svg += label(right + 5, y.at(r.gflops) + 4, r.name, "");
    }
    if (!is_point(r)) continue;
    const double px = x.at(r.flops_per_byte), py = y.at(r.gflops);
    double below = py + 15;
    const auto collides = [&](const auto& other) {
      return std::abs(other[0] - px) < 90 && std::abs(other[1] - below) < 12;
    };
    while (std::ranges::any_of(labels, collides)) below += 6;
    labels.push_back({px, below});
    svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3.5'/>\n", px, py);
    svg += label(px, below, r.name, "text-anchor='middle' font-size='10'");
  }
  return svg;
}

}  // namespace

std::string roofline_svg(const std::vector<DeviceResults>& devices) {
  Axis x{left, right}, y{bottom, top};
  x.include(1);
  for (const DeviceResults& device : devices) {
    for (const Result& r : device.results) {
      if (is_point(r)) x.include(r.flops_per_byte);
      if (is_point(r) || is_roof(r)) y.include(r.gflops);
      const Result* memory = device.find(memory_ceiling);
      if (is_roof(r) && memory && memory->rate > 0) x.include(r.gflops / memory->rate);
    }
  }
  for (const DeviceResults& device : devices) {
    const Result* memory = device.find(memory_ceiling);
    y.include(memory && memory->rate > 0 ? memory->rate * std::pow(10, x.low + 0.1) : 1);
  }

  double legend = bottom + 40;
  std::string svg = frame(x, y);
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const char* colour = colours[i % colours.size()];
    const DeviceResults& device = devices[i];
    legend += line_height;
    svg += fmt::format(
        "<g fill='{}'>\n{}{}</g>\n", colour, marks(device, x, y, colour),
        label(left, legend, fmt::format("{} ({} on {})", device.name, device.id, device.machine), ""));
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 850 {}' font-family='sans-serif' "
      "font-size='12'>\n"
      "<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
      legend + line_height, svg);
}

}  // namespace kernwerk::command
