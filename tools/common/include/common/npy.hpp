#pragma once

// Arrays on the host, and NumPy's .npy files that hold them.

#include <cstddef>
#include <string>
#include <vector>

#include <kernwerk/scalar.hpp>

namespace kernwerk::tools {

struct HostArray {
  detail::Scalar scalar = detail::Scalar::u8;
  std::vector<std::size_t> shape;  ///< The slowest axis first, as NumPy has it.
  std::string bytes;               ///< In C order and the host's byte order.
  bool complex = false;            ///< The last axis holds real and imaginary parts.
};

std::size_t size_of(detail::Scalar scalar);

/// NumPy's name: "float32".
std::string numpy_name(detail::Scalar scalar);

/// `unit` times every length. Throws if that overflows.
std::size_t product(const std::vector<std::size_t>& shape, std::size_t unit = 1);

/// The array in the bytes of a file. Errors name `path`.
HostArray parse_npy(std::string bytes, const std::string& path);

/// What precedes the array's bytes in a file. It needs none of them, so a caller may write them piecemeal.
std::string npy_header(const HostArray& array);

}  // namespace kernwerk::tools
