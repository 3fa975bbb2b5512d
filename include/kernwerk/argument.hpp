#pragma once

/// @file
/// The argument for a kernel's local memory.

#include <cstddef>
#include <type_traits>

#include <kernwerk/buffer.hpp>
#include <kernwerk/image.hpp>

namespace kernwerk {

/// The argument for a `__local` pointer: room for `count` elements in each group.
template <class T>
struct Local {
  Size count;
};

namespace detail {

/// Refers to a launch's argument, which must outlive it.
struct Argument {
  enum class Kind { buffer, null, value, local, image, sampler, texture, surface };

  Kind kind = Kind::null;
  const void* object = nullptr;  ///< The Region, the value, the Size of a Local, the Image, and so on.
  ElementType element{};
};

inline Argument argument(const Region& region) { return {Argument::Kind::buffer, &region, region.element}; }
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
}  // namespace kernwerk
