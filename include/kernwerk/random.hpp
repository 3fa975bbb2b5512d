#pragma once

/// @file
/// Random numbers.
///
/// Element i is number `offset + i` of a Philox4x32-10 sequence that depends on the seed, and not on the
/// device. Kernels get the same numbers from `<kernwerk/random.clh>`.

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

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

template <class T>
concept FloatOrDouble = std::same_as<T, float> || std::same_as<T, double>;

KERNWERK_API Event fill_uniform(const Queue& queue, const Region& output, std::uint64_t seed,
                                const UniformOptions<double>& options);
KERNWERK_API Event fill_normal(const Queue& queue, const Region& output, std::uint64_t seed,
                               const NormalOptions<double>& options);
/// Signed limits come sign-extended.
KERNWERK_API Event fill_integers(const Queue& queue, const Region& output, std::uint64_t low,
                                 std::uint64_t high, std::uint64_t seed, const RandomOptions& options);

}  // namespace detail

/// Fills a buffer with uniformly distributed numbers, by default from 0 up to 1.
template <detail::FloatOrDouble T>
Event fill_uniform(const Queue& queue, const Buffer<T>& output, std::uint64_t seed,
                   const UniformOptions<T>& options = {}) {
  // Named, here and below, because nvcc garbles a braced argument of this type.
  const UniformOptions<double> wide{options.after, options.offset, options.low, options.high};
  return detail::fill_uniform(queue, region_of(output), seed, wide);
}

/// Fills a buffer with normally distributed numbers, by default of mean 0 and standard deviation 1.
template <detail::FloatOrDouble T>
Event fill_normal(const Queue& queue, const Buffer<T>& output, std::uint64_t seed,
                  const NormalOptions<T>& options = {}) {
  const NormalOptions<double> wide{options.after, options.offset, options.mean, options.deviation};
  return detail::fill_normal(queue, region_of(output), seed, wide);
}

/// Fills a buffer with integers from `low` to `high`, both included. Each is exactly as likely.
template <std::integral T>
Event fill_integers(const Queue& queue, const Buffer<T>& output, std::type_identity_t<T> low,
                    std::type_identity_t<T> high, std::uint64_t seed, const RandomOptions& options = {}) {
  return detail::fill_integers(queue, region_of(output), static_cast<std::uint64_t>(low),
                               static_cast<std::uint64_t>(high), seed, options);
}

}  // namespace kernwerk
