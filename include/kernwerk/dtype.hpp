#pragma once

/// @file
/// Element types that are chosen at run time.

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kernwerk/scalar.hpp>

namespace kernwerk {

/// The type of an `Array`'s elements. `complex64` is `std::complex<float>`.
enum class DType : std::uint8_t {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

namespace detail {

struct DTypeRow {
  std::string_view name;
  ElementType element;
};

/// In the order of DType.
inline constexpr std::array<DTypeRow, 15> dtype_rows{{
    {"bool", element_type<bool>},
    {"int8", element_type<std::int8_t>},
    {"uint8", element_type<std::uint8_t>},
    {"int16", element_type<std::int16_t>},
    {"uint16", element_type<std::uint16_t>},
    {"int32", element_type<std::int32_t>},
    {"uint32", element_type<std::uint32_t>},
    {"int64", element_type<std::int64_t>},
    {"uint64", element_type<std::uint64_t>},
    {"float16", element_type<Half>},
    {"bfloat16", element_type<BFloat16>},
    {"float32", element_type<float>},
    {"float64", element_type<double>},
    {"complex64", element_type<std::complex<float>>},
    {"complex128", element_type<std::complex<double>>},
}};

constexpr const ElementType& element_of(DType dtype) {
  return dtype_rows.at(static_cast<std::size_t>(dtype)).element;
}

/// Past the last row for structs, and for vectors that are not complex numbers.
constexpr std::size_t dtype_row_of(const ElementType& element) {
  std::size_t row = 0;
  while (row < dtype_rows.size() && !(dtype_rows[row].element == element)) ++row;
  return row;
}

template <class T>
concept HasDType = (dtype_row_of(element_type<T>) < dtype_rows.size());

}  // namespace detail

/// The `DType` of a C++ type: `dtype_of<float>` is `DType::float32`.
template <detail::HasDType T>
inline constexpr DType dtype_of = static_cast<DType>(detail::dtype_row_of(detail::element_type<T>));

/// The bytes of one element.
constexpr std::size_t size_of(DType dtype) { return detail::element_of(dtype).size; }

/// NumPy's name for the type, such as "float32".
constexpr std::string_view name_of(DType dtype) {
  return detail::dtype_rows.at(static_cast<std::size_t>(dtype)).name;
}

}  // namespace kernwerk
