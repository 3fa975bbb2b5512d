#pragma once

/// @file
/// The arguments of kernels.

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <variant>

#include <kernwerk/array.hpp>
#include <kernwerk/buffer.hpp>
#include <kernwerk/image.hpp>

namespace kernwerk {

/// The argument for a `__local` pointer: room for `count` elements in each group.
template <class T>
struct Local {
  Size count;
};

class Argument;

namespace detail {

/// Refers to a launch's argument, which must outlive it.
struct Argument {
  enum class Kind { buffer, null, value, local, image, sampler, texture, surface, strided_array };

  Kind kind = Kind::null;
  const void* object = nullptr;  ///< The Region, the value, the Size of a Local, the Image, and so on.
  ElementType element{};
};

inline Argument argument(const Region& region) { return {Argument::Kind::buffer, &region, region.element}; }
inline Argument argument(const Array& array) {
  return array.is_contiguous() ? argument(span_of(array)) : Argument{Argument::Kind::strided_array};
}
KERNWERK_API Argument argument(const kernwerk::Argument& kept);
inline Argument argument(std::nullptr_t) { return {}; }
inline Argument argument(const Image& image) { return {Argument::Kind::image, &image}; }
inline Argument argument(const Sampler& sampler) { return {Argument::Kind::sampler, &sampler}; }
inline Argument argument(const Texture& texture) { return {Argument::Kind::texture, &texture}; }
inline Argument argument(const Surface& surface) { return {Argument::Kind::surface, &surface}; }
inline Argument argument(const Size& size) {
  return {Argument::Kind::value, &size, element_type<std::size_t>};
}

template <class T>
Argument argument(const Local<T>& local) {
  return {Argument::Kind::local, &local.count, element_type<T>};
}

template <class T>
Argument argument(const T& value) {
  if constexpr (requires { requires std::is_same_v<decltype(region_of(value)), const Region&>; }) {
    return argument(region_of(value));
  } else if constexpr (std::is_base_of_v<Image, T>) {
    return argument(static_cast<const Image&>(value));
  } else {
    static_assert(!std::is_pointer_v<T> && !std::ranges::borrowed_range<T> && std::is_trivially_copyable_v<T>,
                  "a kernel cannot reach host memory through this argument: put the data in a kw::Buffer");
    static_assert(!std::is_same_v<T, long double>, "kernels have no long double");
    return {Argument::Kind::value, &value, element_type<T>};
  }
}

}  // namespace detail

/// One argument of a kernel, for a list that is put together at run time: see `Queue::launch_with`. It keeps
/// a copy of its value, or a share of its memory.
class KERNWERK_API Argument {
 public:
  /// A null pointer.
  Argument() = default;
  /// Anything that `Queue::launch` takes: an array, a buffer, a number, a struct, `Local`, an image and so
  /// on.
  template <class T>
  Argument(const T& given) : Argument{detail::argument(given)} {}

  /// A number of type `dtype` that lies at `numbers`, or a vector of `width` such numbers.
  static Argument value(DType dtype, const void* numbers, Size width = 1);
  /// Local memory for `count` elements.
  static Argument local(DType dtype, Size count);

  /// Any value parameter of exactly this size, such as a struct. No type is checked.
  static Argument raw_value(std::span<const std::byte> bytes);
  /// Memory for a pointer to any type.
  static Argument raw_buffer(const Buffer<std::byte>& bytes);
  /// Local memory for a pointer to any type.
  static Argument raw_local(Size bytes);

 private:
  friend detail::Argument detail::argument(const kernwerk::Argument& kept);
  explicit Argument(const detail::Argument& view);

  detail::Argument::Kind kind_ = detail::Argument::Kind::null;
  detail::ElementType element_;
  std::variant<std::string, detail::Region, Size, Image, Sampler, Texture, Surface> object_;
};

}  // namespace kernwerk
