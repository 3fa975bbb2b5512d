#include "transfer.hpp"

#include <algorithm>

namespace kernwerk::ct {
namespace {

constexpr std::size_t cells = 4096;
constexpr double most_opaque = 0.9999;

void check(const TransferFunction& points) {
  for (const TransferPoint& point : points) {
    require(std::abs(point.hounsfield) <= 1e6, "a transfer function's HU must lie within a million of zero");
    require(point.opacity >= 0 && point.opacity <= 1, "an opacity must be from 0 to 1");
    linear_light(point.colour);
  }
  require(std::ranges::is_sorted(points, {}, &TransferPoint::hounsfield),
          "a transfer function's points must go by rising HU");
}

TransferPoint at(const TransferFunction& points, float hounsfield) {
  const auto above = std::ranges::upper_bound(points, hounsfield, {}, &TransferPoint::hounsfield);
  if (above == points.begin()) return points.front();
  if (above == points.end()) return points.back();
  TransferPoint point = above[-1];
  const float share = (hounsfield - point.hounsfield) / (above->hounsfield - point.hounsfield);
  point.opacity = std::lerp(point.opacity, above->opacity, share);
  for (std::size_t c = 0; c < 3; ++c) point.colour[c] = std::lerp(point.colour[c], above->colour[c], share);
  return point;
}

}  // namespace

TransferFunction preset(std::string_view name) {
  if (name == "bone") {
    return {{110, 0, {.72f, .42f, .28f}},  {170, .22f, {.86f, .66f, .48f}}, {300, .7f, {.94f, .85f, .72f}},
            {900, .9f, {.98f, .96f, .9f}}, {2000, .9f, {1, 1, .96f}},       {2400, 1, {.45f, .62f, .85f}}};
  }
  if (name == "soft-tissue") {
    return {{-20, 0, {.55f, .16f, .12f}},
            {30, .2f, {.72f, .25f, .2f}},
            {90, .4f, {.86f, .42f, .32f}},
            {160, .5f, {.94f, .7f, .54f}},
            {300, .8f, {.98f, .94f, .85f}}};
  }
  if (name == "lung") {
    return {{-920, 0, {.35f, .55f, .8f}},
            {-850, .008f, {.4f, .62f, .85f}},
            {-650, .03f, {.85f, .72f, .78f}},
            {-480, .25f, {.96f, .6f, .56f}},
            {-400, 0, {.96f, .6f, .56f}}};
  }
  if (name == "heart") {
    return {{130, 0, {.5f, .08f, .06f}},     {200, .3f, {.72f, .16f, .12f}}, {330, .7f, {.88f, .36f, .24f}},
            {520, .85f, {.96f, .74f, .54f}}, {800, .9f, {.98f, .95f, .86f}}, {2000, 1, {1, 1, 1}}};
  }
  throw Error{ErrorKind::invalid_argument,
              "'" + std::string{name} + "' is no preset; there are bone, soft-tissue, lung and heart"};
}

Vector linear_light(const Colour& colour) {
  Vector light;
  for (std::size_t c = 0; c < 3; ++c) {
    const double level = colour[c];
    if (!(level >= 0 && level <= 1)) require(false, "a colour's red, green and blue must be from 0 to 1");
    light[c] = level <= 0.04045 ? level / 12.92 : std::pow((level + 0.055) / 1.055, 2.4);
  }
  return light;
}

TransferTable tabulate(const TransferFunction& points) {
  check(points);
  // Two cells lie beyond each end, from which the kernel extrapolates.
  const float width = std::max(points.back().hounsfield - points.front().hounsfield, 16.f) / (cells - 4);
  TransferTable table{
      .sums = {Float4{}}, .first = points.front().hounsfield - 2 * width, .cells_per_unit = 1 / width};
  Vector light{};
  double depth = 0;
  for (std::size_t cell = 0; cell < cells; ++cell) {
    const float middle = table.first + (static_cast<float>(cell) + 0.5f) * width;
    const TransferPoint point = at(points, middle);
    const double extinction = -std::log1p(-std::min<double>(point.opacity, most_opaque));
    light = light + extinction * linear_light(point.colour);
    depth += extinction;
    table.sums.push_back(float4(light, depth));
    if (extinction == 0) continue;
    const Interval seen{cell == 0 ? -INFINITY : middle - 2 * width,
                        cell == cells - 1 ? INFINITY : middle + 2 * width};
    if (table.visible.empty() || table.visible.back()[1] < seen[0]) table.visible.push_back(seen);
    table.visible.back()[1] = seen[1];
  }
  return table;
}

}  // namespace kernwerk::ct
