#pragma once

#include <cmath>
#include <string>

#include <kernwerk/ct/volume.hpp>

namespace kernwerk::ct {

using Float4 = std::array<float, 4>;
using Rows = std::array<Vector, 3>;

inline void require(bool condition, const std::string& message) {
  if (!condition) throw Error{ErrorKind::invalid_argument, message};
}

inline Vector operator+(const Vector& a, const Vector& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Vector operator-(const Vector& a, const Vector& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Vector operator*(double factor, const Vector& a) {
  return {a[0] * factor, a[1] * factor, a[2] * factor};
}

inline double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline double length(const Vector& a) { return std::sqrt(dot(a, a)); }
inline Vector unit(const Vector& a) { return {a[0] / length(a), a[1] / length(a), a[2] / length(a)}; }

inline Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline Vector operator*(const Rows& rows, const Vector& a) {
  return {dot(rows[0], a), dot(rows[1], a), dot(rows[2], a)};
}

/// False for NaN too.
inline bool span_space(const Rows& v) {
  return std::abs(dot(v[0], cross(v[1], v[2]))) > 1e-9 * length(v[0]) * length(v[1]) * length(v[2]);
}

/// Given a matrix's columns, the rows of its inverse; given its rows, the columns.
inline Rows dual(const Rows& v) {
  const double scale = 1 / dot(v[0], cross(v[1], v[2]));
  return {scale * cross(v[1], v[2]), scale * cross(v[2], v[0]), scale * cross(v[0], v[1])};
}

inline Float4 float4(const Vector& a, double w = 0) {
  return {static_cast<float>(a[0]), static_cast<float>(a[1]), static_cast<float>(a[2]),
          static_cast<float>(w)};
}

inline Vector size_of(const Grid& grid) {
  return {static_cast<double>(grid.size[0]), static_cast<double>(grid.size[1]),
          static_cast<double>(grid.size[2])};
}

/// The outer corners of the outermost voxels.
inline std::array<Vector, 8> corners_of(const Grid& grid) {
  std::array<Vector, 8> corners;
  for (std::size_t corner = 0; corner < 8; ++corner) {
    Vector index = size_of(grid);
    for (std::size_t axis = 0; axis < 3; ++axis) index[axis] = (corner >> axis & 1 ? index[axis] : 0) - 0.5;
    corners[corner] = grid.position(index);
  }
  return corners;
}

}  // namespace kernwerk::ct
