#pragma once

/// @file
/// Element types that are chosen at run time.

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>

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
inline constexpr bool is_std_array = false;
template <class T, std::size_t N>
inline constexpr bool is_std_array<std::array<T, N>> = true;

/// A pair of floats has the ElementType of a complex number, but is not one.
template <class T>
concept HasDType = (dtype_row_of(element_type<T>) < dtype_rows.size()) && !is_std_array<T>;

/// The inverse of `dtype_of`.
template <DType dtype>
using TypeOf =
    std::tuple_element_t<static_cast<std::size_t>(dtype),
                         std::tuple<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t,
                                    std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, Half, BFloat16,
                                    float, double, std::complex<float>, std::complex<double>>>;

template <class T>
struct PartOf {
  using type = T;
};
template <class T>
struct PartOf<std::complex<T>> {
  using type = T;
};
template <class T>
using Part = typename PartOf<T>::type;

template <class T>
concept Complex = !std::is_same_v<T, Part<T>>;
/// A number that the host can compute with.
template <class T>
concept HostNumber = std::is_arithmetic_v<Part<T>> && HasDType<T>;
/// Unlike HasDType, it leaves out enums.
template <class T>
concept Numeric = HostNumber<T> || std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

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

/// Whether the type is a signed or an unsigned integer. `boolean` is neither.
constexpr bool is_integer(DType dtype) { return dtype >= DType::int8 && dtype <= DType::uint64; }

/// Whether the type is one of the four real floating-point types.
constexpr bool is_floating(DType dtype) { return dtype >= DType::float16 && dtype <= DType::float64; }

/// Whether the type is `float16` or `bfloat16`.
constexpr bool is_half(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }

/// Whether the type is `complex64` or `complex128`.
constexpr bool is_complex(DType dtype) { return dtype == DType::complex64 || dtype == DType::complex128; }

/// The type of a complex number's two parts. A real type is its own part.
constexpr DType part_of(DType dtype) {
  return dtype == DType::complex64 ? DType::float32 : dtype == DType::complex128 ? DType::float64 : dtype;
}

}  // namespace kernwerk
