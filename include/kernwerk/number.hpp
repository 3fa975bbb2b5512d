#pragma once

/// @file
/// One number on the host, whose type is chosen at run time.

#include <array>
#include <cstddef>
#include <cstring>

#include <kernwerk/dtype.hpp>

namespace kernwerk {

/// A value with its `DType`. In an expression it acts as a plain number of that type.
class KERNWERK_API Number {
 public:
  /// The `int32` 0.
  Number() = default;
  template <detail::Numeric T>
  Number(const T& value) : Number{dtype_of<T>, &value} {}
  /// Copies `size_of(dtype)` bytes.
  Number(DType dtype, const void* value);

  DType dtype() const { return dtype_; }
  /// The `size_of(dtype())` bytes of the value.
  const void* data() const { return bytes_.data(); }

  /// Converts as `kw::cast` does. Throws if a complex number would become a real one.
  Number to(DType dtype) const;

  /// The value, converted as by `to`.
  template <detail::Numeric T>
  T as() const {
    T value{};
    std::memcpy(static_cast<void*>(&value), to(dtype_of<T>).data(), sizeof(T));
    return value;
  }

 private:
  alignas(double) std::array<std::byte, 16> bytes_{};
  DType dtype_ = DType::int32;
};

}  // namespace kernwerk
