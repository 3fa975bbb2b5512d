#pragma once

#include <string>
#include <string_view>

#include <fmt/core.h>

#include "runtime/library.hpp"

namespace kernwerk::arrays {

using detail::ElementType;
using detail::Region;
using detail::Scalar;

inline bool is_floating(const ElementType& type) {
  return type.scalar == Scalar::f32 || type.scalar == Scalar::f64;
}
bool is_signed_integer(const ElementType& type);

inline bool same_type(const ElementType& a, const ElementType& b) {
  return a.scalar == b.scalar && a.size == b.size;
}

/// Kernels keep a bool in a uchar, and the bits of a 16-bit float in a ushort.
ElementType stored(const ElementType& type);
inline Region stored(const Region& region) { return region.as(stored(region.element)); }

/// The unsigned integer, or vector of them, of 1, 2, 4, 8 or 16 bytes.
ElementType word_of(std::size_t bytes);

std::string type_name(const ElementType& type);

inline std::size_t count_of(const Region& region) { return region.bytes / region.element.size; }

/// Throws if the device has no arithmetic in that type.
void require_type(const Device& device, const ElementType& type, std::string_view what);

/// The definitions that go before one of the array algorithms' kernel files.
class KernelText {
 public:
  KernelText() { text_.reserve(1024); }

  KernelText& define(std::string_view name, std::string_view value = {});
  KernelText& define(std::string_view name, std::size_t value) { return define(name, std::to_string(value)); }
  KernelText& type(std::string_view name, const ElementType& type);

  /// Defines combine() for Value, which is `type`, from an expression of `a` and `b`.
  KernelText& combine(std::string_view code, const ElementType& type);

  /// `file` is below src/algo/arrays.
  KernelSource source(const Device& device, std::string_view file, std::string_view name) const;

 private:
  std::string text_ = "#include \"algo/common/dialect.clh\"\n";
};

}  // namespace kernwerk::arrays

// What the library exports for the tests lies in `detail`.
namespace kernwerk {
namespace detail {
/// How many kernels' texts this process has written, whether or not they were then compiled.
KERNWERK_API std::size_t texts_written();
}  // namespace detail
namespace arrays {
using detail::texts_written;
}
}  // namespace kernwerk
