#pragma once

/// @file
/// Random numbers.
///
/// Element i, in row-major order, is number `offset + i` of a Philox4x32-10 sequence that depends on the
/// seed, and not on the device. Kernels get the same numbers from `<kernwerk/random.clh>`.

#include <cstdint>
#include <type_traits>
#include <vector>

#include <kernwerk/array.hpp>
#include <kernwerk/number.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk {

/// Options of `fill_integers`. `offset` is the place in the sequence at which the buffer starts.
struct RandomOptions {
  std::vector<Event> after;
  Size offset = 0;
};

/// Options of `fill_uniform`.
template <class T>
struct UniformOptions {
  std::vector<Event> after;
  Size offset = 0;
  T low = 0;
  T high = 1;  ///< Never drawn.
};

/// Options of `fill_normal`.
template <class T>
struct NormalOptions {
  std::vector<Event> after;
  Size offset = 0;
  T mean = 0;
  T deviation = 1;
};

namespace detail {

constexpr bool draws_reals(DType dtype) { return dtype == DType::float32 || dtype == DType::float64; }
constexpr bool draws_integers(DType dtype) { return is_integer(dtype) || dtype == DType::boolean; }

}  // namespace detail

/// Fills floats or doubles with uniformly distributed numbers, by default from 0 up to 1.
KERNWERK_API Event fill_uniform(const Queue& queue, const Array& output, std::uint64_t seed,
                                const UniformOptions<double>& options = {});
template <class T>
Event fill_uniform(const Queue& queue, const Buffer<T>& output, std::uint64_t seed,
                   const UniformOptions<T>& options = {}) {
  static_assert(detail::draws_reals(dtype_of<T>), "fill_uniform takes float and double");
  // Named, here and below, because nvcc garbles a braced argument of this type.
  const UniformOptions<double> wide{options.after, options.offset, options.low, options.high};
  return fill_uniform(queue, Array{output}, seed, wide);
}

/// Fills floats or doubles with normally distributed numbers, by default of mean 0 and standard deviation 1.
KERNWERK_API Event fill_normal(const Queue& queue, const Array& output, std::uint64_t seed,
                               const NormalOptions<double>& options = {});
template <class T>
Event fill_normal(const Queue& queue, const Buffer<T>& output, std::uint64_t seed,
                  const NormalOptions<T>& options = {}) {
  static_assert(detail::draws_reals(dtype_of<T>), "fill_normal takes float and double");
  const NormalOptions<double> wide{options.after, options.offset, options.mean, options.deviation};
  return fill_normal(queue, Array{output}, seed, wide);
}

/// Fills integers or bools with values from `low` to `high`, both included. Each is exactly as likely. Throws
/// if a limit is not a value of the output's type.
KERNWERK_API Event fill_integers(const Queue& queue, const Array& output, const Number& low,
                                 const Number& high, std::uint64_t seed, const RandomOptions& options = {});
template <class T>
Event fill_integers(const Queue& queue, const Buffer<T>& output, std::type_identity_t<T> low,
                    std::type_identity_t<T> high, std::uint64_t seed, const RandomOptions& options = {}) {
  static_assert(detail::draws_integers(dtype_of<T>), "fill_integers takes integers and bool");
  return fill_integers(queue, Array{output}, Number{low}, Number{high}, seed, options);
}

}  // namespace kernwerk
