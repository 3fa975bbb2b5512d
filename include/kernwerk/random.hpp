#pragma once

// Element i is number `offset + i` of a Philox4x32-10 sequence that depends on the seed, and not on the
// device. Kernels get the same numbers from <kernwerk/random.clh>.

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <kernwerk/queue.hpp>

namespace kernwerk {

struct RandomOptions {
  std::vector<Event> after;
  Size offset = 0;
};

template <class T>
struct UniformOptions {
  std::vector<Event> after;
  Size offset = 0;
  T low = 0;
  T high = 1;  ///< Never drawn.
};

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

template <detail::FloatOrDouble T>
Event fill_uniform(const Queue& queue, const Buffer<T>& output, std::uint64_t seed,
                   const UniformOptions<T>& options = {}) {
  return detail::fill_uniform(queue, region_of(output), seed,
                              {options.after, options.offset, options.low, options.high});
}

template <detail::FloatOrDouble T>
Event fill_normal(const Queue& queue, const Buffer<T>& output, std::uint64_t seed,
                  const NormalOptions<T>& options = {}) {
  return detail::fill_normal(queue, region_of(output), seed,
                             {options.after, options.offset, options.mean, options.deviation});
}

/// Every integer from `low` to `high`, both included, is exactly as likely.
template <std::integral T>
Event fill_integers(const Queue& queue, const Buffer<T>& output, std::type_identity_t<T> low,
                    std::type_identity_t<T> high, std::uint64_t seed, const RandomOptions& options = {}) {
  return detail::fill_integers(queue, region_of(output), static_cast<std::uint64_t>(low),
                               static_cast<std::uint64_t>(high), seed, options);
}

}  // namespace kernwerk
