#pragma once

#include <cmath>
#include <map>
#include <string_view>

#include <kernwerk/ct/volume.hpp>

namespace kernwerk::ct {

/// The text of each kernel file in this folder.
const std::map<std::string_view, std::string_view>& embedded_files();

inline double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline double length(const Vector& a) { return std::sqrt(dot(a, a)); }
inline Vector scaled(const Vector& a, double factor) { return {a[0] * factor, a[1] * factor, a[2] * factor}; }
inline Vector unit(const Vector& a) { return scaled(a, 1 / length(a)); }

inline Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline std::array<float, 4> float4(const Vector& a, double w = 0) {
  return {static_cast<float>(a[0]), static_cast<float>(a[1]), static_cast<float>(a[2]),
          static_cast<float>(w)};
}

}  // namespace kernwerk::ct
