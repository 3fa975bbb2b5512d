#pragma once

// Arrays on the host, and the files that hold them.

#include <cstddef>
#include <string>
#include <vector>

#include <kernwerk/scalar.hpp>

namespace kernwerk::command {

using detail::Scalar;

/// The slowest axis first, as NumPy has it.
using Shape = std::vector<std::size_t>;

struct Array {
  Scalar scalar = Scalar::u8;
  Shape shape;
  std::string bytes;     ///< In C order and the host's byte order.
  bool complex = false;  ///< The last axis holds real and imaginary parts.
};

std::size_t size_of(Scalar scalar);

/// NumPy's name: "float32".
std::string numpy_name(Scalar scalar);

/// `unit` times every length. Throws if that overflows.
std::size_t product(const Shape& shape, std::size_t unit = 1);

Array read_npy(const std::string& path);
void write_npy(const std::string& path, const Array& array);

/// Whether the name ends in .png, .jpg or .jpeg, in either case.
bool is_picture(const std::string& path);
bool is_npy(const std::string& path);

/// Rows from the top, columns, and channels if there are several. With `channels` 0 they are as stored. As
/// `f32` the values run from 0 to 1; as an integer type they must have been stored in it; `none` takes
/// either.
Array read_picture(const std::string& path, Scalar scalar, std::size_t channels);

/// Throws unless write_picture takes an array of this type and shape.
void require_picture(const std::string& path, const Array& array);
/// Throws if the picture has more bits or channels than it would have after the array has replaced it.
void require_no_loss(const std::string& path, const Array& array);
void write_picture(const std::string& path, const Array& array);

}  // namespace kernwerk::command
