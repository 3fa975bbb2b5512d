#pragma once

/// @file
/// Sizes, and the 16-bit floating-point types.

#include <array>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <kernwerk/error.hpp>

namespace kernwerk {

/// A count, offset or extent. Any integer type converts to it; a negative value throws.
class Size {
 public:
  constexpr Size() = default;
  template <std::integral I>
  constexpr Size(I value) : value_{static_cast<std::size_t>(value)} {
    static_assert(!std::is_same_v<I, bool>, "a bool is not a size");
    if constexpr (std::is_signed_v<I>) {
      if (value < 0) throw Error{ErrorKind::invalid_argument, "negative size " + std::to_string(value)};
    }
  }
  constexpr operator std::size_t() const { return value_; }

 private:
  std::size_t value_ = 0;
};

/// Storage for IEEE binary16, the `half` of kernels.
struct Half {
  std::uint16_t bits = 0;
};

/// Storage for the upper 16 bits of a float.
struct BFloat16 {
  std::uint16_t bits = 0;
};

namespace detail {

enum class Scalar : std::uint8_t { none, boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64 };

/// What is known of a type when it is matched against a kernel's parameter.
struct ElementType {
  Scalar scalar = Scalar::none;  ///< `none` for structs.
  std::size_t lanes = 1;         ///< 0 if only the size is known.
  std::size_t size = 0;          ///< In bytes; 0 for `void` and where it is unknown.

  constexpr bool operator==(const ElementType&) const = default;
};

template <class T>
constexpr Scalar scalar_of() {
  if constexpr (std::is_same_v<T, bool>) return Scalar::boolean;
  if constexpr (std::is_same_v<T, Half>) return Scalar::f16;
  if constexpr (std::is_same_v<T, BFloat16>) return Scalar::bf16;
  if constexpr (std::is_same_v<T, float>) return Scalar::f32;
  if constexpr (std::is_same_v<T, double>) return Scalar::f64;
  if constexpr (std::is_enum_v<T>) return scalar_of<std::underlying_type_t<T>>();
  if constexpr (std::is_integral_v<T>) {
    // Plain char is signed in OpenCL C, whatever the host says.
    constexpr bool is_signed = std::is_signed_v<T> || std::is_same_v<T, char>;
    if (sizeof(T) == 1) return is_signed ? Scalar::i8 : Scalar::u8;
    if (sizeof(T) == 2) return is_signed ? Scalar::i16 : Scalar::u16;
    if (sizeof(T) == 4) return is_signed ? Scalar::i32 : Scalar::u32;
    if (sizeof(T) == 8) return is_signed ? Scalar::i64 : Scalar::u64;
  }
  return Scalar::none;
}

template <class T>
inline constexpr ElementType element_type{scalar_of<T>(), 1, sizeof(T)};
template <class T>
inline constexpr ElementType element_type<std::complex<T>>{scalar_of<T>(), 2, 2 * sizeof(T)};
template <class T, std::size_t N>
inline constexpr ElementType element_type<std::array<T, N>>{element_type<T>.scalar, N* element_type<T>.lanes,
                                                            N * sizeof(T)};

}  // namespace detail
}  // namespace kernwerk
