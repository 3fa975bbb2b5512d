// The host meets the ball and the wall by geometry, where the kernels step through voxels. The constants of
// the lighting are the look itself, and so are those of kernels/lighting.clh.

#include "pictures.hpp"

#include <algorithm>
#include <numbers>
#include <optional>

#include "compute/vectors.hpp"

namespace kernwerk::ct {
namespace {

// In millimetres from the middle of a volume of 1 mm voxels.
constexpr Vector half_size{20.5, 14.5, 18.5}, ball{-4.2, -2.3, 3.1};
constexpr double radius = 10, wall = 10, span = 2 * half_size[0];

constexpr double bone_value = 140, metal_value = 2400, rise = 400;  // In HU, and HU per millimetre.
constexpr float clear_value = -260, dense_value = 540, dense_opacity = 0.6F, darkest = 1000, brightest = 3400;

constexpr Vector rightward{1, 0, 0}, upward{0, 0, 1}, onward{0, 1, 0}, white{1, 1, 1};
constexpr int rays_per_pixel = 4;
constexpr double pixel_size = 0.75, fine_step = 0.1;
constexpr Pixels picture_size{61, 53};

Vector times(const Vector& a, const Vector& b) { return {a[0] * b[0], a[1] * b[1], a[2] * b[2]}; }
Vector mixed(const Vector& a, const Vector& b, double share) { return a + share * (b - a); }

bool is_inside(const Vector& p) {
  return std::abs(p[0]) <= half_size[0] && std::abs(p[1]) <= half_size[1] && std::abs(p[2]) <= half_size[2];
}

double depth_in_ball(const Vector& p) { return radius - length(p - ball); }
double depth_in_wall(const Vector& p) { return std::min(p[1], half_size[1] - 0.5) - wall; }

double value_at(const Vector& p) {
  return std::max(-1024.0, bone_value + rise * std::max(depth_in_ball(p), depth_in_wall(p)));
}

Vector normal_at(const Vector& p) {
  return depth_in_ball(p) > depth_in_wall(p) ? unit(p - ball) : -1 * onward;
}

/// Where a ray enters the ball's surface of that value.
std::optional<Vector> meet_ball(const Vector& from, const Vector& direction, double value) {
  const double reach = radius - (value - bone_value) / rise, along = dot(ball - from, direction);
  const double miss = length(from + along * direction - ball);
  if (miss > reach || along < 0) return std::nullopt;
  return from + (along - std::sqrt(reach * reach - miss * miss)) * direction;
}

Vector meet_bone(const Vector& from) {
  return meet_ball(from, onward, bone_value).value_or(Vector{from[0], wall, from[2]});
}

/// Per millimetre.
double extinction_at(const Vector& p) {
  return -std::log1p(-dense_opacity *
                     std::clamp((value_at(p) - clear_value) / (dense_value - clear_value), 0.0, 1.0));
}

Vector lamp_direction() { return unit(-0.5 * rightward + 0.55 * upward - 0.7 * onward); }

Vector lamp_corner(int ray) {
  return unit(lamp_direction() + (ray & 1 ? 0.03 : -0.03) * rightward + (ray & 2 ? 0.03 : -0.03) * upward);
}

double lit_share(const Vector& normal) { return std::max(dot(normal, lamp_direction()), 0.0); }
double gloss(const Vector& normal) {
  return std::pow(std::max(dot(normal, unit(lamp_direction() - onward)), 0.0), 32);
}

Vector sky_light(const Vector& albedo, const Vector& normal) {
  return times(albedo, mixed({0.13, 0.08, 0.06}, {0.27, 0.30, 0.37}, 0.5 + 0.5 * dot(normal, upward)) +
                           0.06 * std::abs(dot(normal, onward)) * white);
}

Vector lamp_light(const Vector& albedo, const Vector& normal) {
  return lit_share(normal) * (0.8 * albedo + 0.14 * gloss(normal) * white);
}

/// The share of the sky that a ray's part of 20 probes finds open.
double open_sky(const Vector& point, const Vector& normal, int ray, double (*solidity)(const Vector&)) {
  double open = 0;
  for (int probe = ray; probe < 20; probe += rays_per_pixel) {
    const double depth = 1 - (2 * probe + 1) / 20.0,
                 angle = (probe + 1) * std::numbers::pi * (3 - std::sqrt(5));
    const Vector around = std::cos(angle) * rightward + std::sin(angle) * upward;
    const Vector direction = unit(normal + 0.95 * (std::sqrt(1 - depth * depth) * around + depth * onward));
    double light = 1;
    for (int tap = 0; tap < 5; ++tap) {
      const Vector there = point + 0.009 * span * std::pow(1.8, tap) * direction;
      if (is_inside(there)) light *= 1 - 0.7 * solidity(there);
    }
    open += light;
  }
  return open * rays_per_pixel / 20;
}

Vector all_light(const Vector& point, const Vector& sky, const Vector& lamp, double open, double unshadowed) {
  const double haze = 1 - 0.9 * std::clamp(dot(point, onward) / span + 0.1, 0.0, 0.7);
  return haze * (open * open * sky + (0.4 + 0.6 * unshadowed) * (0.3 + 0.7 * open) * lamp);
}

Vector lit_surface(const Vector& from, int ray) {
  const Vector point = meet_bone(from), normal = normal_at(point), albedo{0.88, 0.72, 0.52};
  const double open = open_sky(point + 0.4 * normal, normal, ray, [](const Vector& p) {
    return std::clamp((value_at(p) - bone_value) / 160 + 0.6, 0.0, 1.0);
  });
  const bool shadowed = meet_ball(point + 0.8 * normal, lamp_corner(ray), bone_value).has_value();
  const Vector light =
      all_light(point, sky_light(albedo, normal), lamp_light(albedo, normal), open, !shadowed);

  const std::optional<Vector> metal = meet_ball(from, onward, metal_value);
  if (!metal) return light;
  const Vector facing = normal_at(*metal);
  const Vector steel = (0.15 + lit_share(facing)) * Vector{0.10, 0.27, 0.62} + 0.7 * gloss(facing) * white;
  return mixed(light, steel, 0.65 + 0.35 * std::exp(-length(*metal - point) / 8));
}

Vector translucent_tissue(const Vector& from, int ray) {
  Vector sky{}, lamp{}, point{}, normal{};
  double left = 1, weights = 0;
  for (Vector p = from + fine_step / 2 * onward; is_inside(p) && left > 0.004; p = p + fine_step * onward) {
    const double absorbed = -left * std::expm1(-extinction_at(p) * fine_step), weight = absorbed * absorbed;
    if (absorbed == 0) continue;
    left -= absorbed;
    const Vector facing = (dot(normal_at(p), onward) > 0 ? -1 : 1) * normal_at(p);
    sky = sky + absorbed * sky_light(white, facing);
    lamp = lamp + absorbed * lamp_light(white, facing);
    point = point + weight * p;
    normal = normal + weight * facing;
    weights += weight;
  }
  point = 1 / weights * point;
  normal = unit(normal);
  const double open = open_sky(point + 0.5 * normal, normal, ray,
                               [](const Vector& p) { return 1 - 1 / (1 + 0.02 * span * extinction_at(p)); });
  double depth = 0;
  const Vector step = 4 * fine_step * lamp_corner(ray);
  for (Vector p = point + normal + lamp_corner(ray) + 0.5 * step; is_inside(p) && depth < 3; p = p + step)
    depth += extinction_at(p) * length(step);
  return all_light(point, sky, lamp, open, std::max(std::exp(-depth) - 0.05, 0.0) / 0.95);
}

/// `from` lies on the volume's front.
Vector colour_along(Mode mode, const Vector& from, int ray) {
  if (!is_inside(from)) return {};
  if (mode == Mode::lit) return lit_surface(from, ray);
  if (mode == Mode::volume) return translucent_tissue(from, ray);
  if (mode == Mode::normals) {
    const Vector normal = normal_at(meet_bone(from));
    return 0.5 * (white + Vector{normal[0], normal[2], -normal[1]});
  }
  const double peak =
      std::max(value_at({from[0], ball[1], from[2]}), value_at({from[0], half_size[1], from[2]}));
  return std::clamp((peak - darkest) / (brightest - darkest), 0.0, 1.0) * white;
}

double srgb_of(double light) {
  return light < 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
}

}  // namespace

Volume ball_and_wall() {
  Volume volume{{.size = {41, 29, 37}, .origin = 0.5 * white - half_size}};
  for (int z = -18; z <= 18; ++z) {
    for (int y = -14; y <= 14; ++y) {
      for (int x = -20; x <= 20; ++x)
        volume.voxels.push_back(static_cast<float>(value_at(x * rightward + y * onward + z * upward)));
    }
  }
  return volume;
}

Camera camera_on_ball() {
  return {.detector = {pixel_size * picture_size[0], pixel_size * picture_size[1]},
          .pixels = picture_size,
          .parallel = true};
}

RenderOptions look_of_ball(Mode mode) {
  return {.mode = mode,
          .threshold = bone_value,
          .transfer = {{clear_value, 0}, {dense_value, dense_opacity}},
          .window = {darkest, brightest},
          .background = Colour{}};
}

std::vector<double> picture_of_ball(Mode mode) {
  constexpr int half_width = picture_size[0] / 2, half_height = picture_size[1] / 2;
  constexpr std::array<Vector, rays_per_pixel> offsets{
      {{0.125, 0, -0.375}, {-0.375, 0, -0.125}, {-0.125, 0, 0.375}, {0.375, 0, 0.125}}};
  std::vector<double> levels;
  for (int row = half_height; row >= -half_height; --row) {
    for (int column = -half_width; column <= half_width; ++column) {
      Vector sum{};
      for (int ray = 0; ray < rays_per_pixel; ++ray) {
        const Vector across = column * rightward + row * upward + offsets.at(Size{ray});
        sum = sum + colour_along(mode, pixel_size * across - half_size[1] * onward, ray);
      }
      for (const double mean : 1.0 / rays_per_pixel * sum)
        levels.push_back(255 *
                         std::min(mode == Mode::lit || mode == Mode::volume ? srgb_of(mean) : mean, 1.0));
    }
  }
  return levels;
}

}  // namespace kernwerk::ct
