#pragma once

/// @file
/// Reading an array of any layout, or an expression, back to the host.

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include <kernwerk/array_expression.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk {

/// Copies the elements to the host in row-major order, and blocks until that is done. Throws unless `dtype`
/// is their type and they fill `to` exactly.
KERNWERK_API void to_host(const Queue& queue, const ArrayExpression& from, DType dtype,
                          std::span<std::byte> to, const CommandOptions& options = {});

/// The elements in row-major order. Blocks, and throws unless `T` is their type.
template <detail::HasDType T>
std::vector<T> to_vector(const Queue& queue, const ArrayExpression& from,
                         const CommandOptions& options = {}) {
  // A vector of bools has no bytes to write to.
  constexpr bool is_bool = std::is_same_v<T, bool>;
  std::vector<std::conditional_t<is_bool, unsigned char, T>> values(from.size());
  to_host(queue, from, dtype_of<T>, std::as_writable_bytes(std::span{values}), options);
  if constexpr (is_bool) {
    return std::vector<bool>(values.begin(), values.end());
  } else {
    return values;
  }
}

}  // namespace kernwerk
