#pragma once

// What algorithms need to know about the memory of arrays, and their workspace.

#include <kernwerk/array.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk {
namespace detail {

/// Throws if the type is not a number.
KERNWERK_API DType dtype_for(const ElementType& type);

}  // namespace detail

/// Unlike `dtype()`, it also knows structs and vectors.
inline const detail::ElementType& element_of(const Array& array) { return span_of(array).element; }

/// Uninitialised and row-major, from the queue's pool.
Array temporary_array(const Queue& queue, const detail::ElementType& element, const Shape& shape);

/// Whether they have a byte in common. Arrays that interleave, or lie side by side in one buffer, have none.
/// If the strides are so irregular that finding out would take long, the answer is yes.
bool share_elements(const Array& a, const Array& b);

/// Whether they have one shape, and the same bytes at every index.
bool same_elements(const Array& a, const Array& b);

/// Whether two indices lead to one element, as in a broadcast array. Such an array cannot be written.
bool repeats_elements(const Array& array);

/// Throws if the array repeats elements, or is not of the queue's context. `what` names it: "gemm: matrix C".
void require_writable(const Queue& queue, const Array& array, std::string_view what);

}  // namespace kernwerk
