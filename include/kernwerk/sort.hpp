#pragma once

/// @file
/// Sorting.
///
/// Stable sorts of integers and floats. In either direction NaNs come last, and the two zeros are equal.

#include <bit>
#include <cstdint>
#include <vector>

#include <kernwerk/expression.hpp>

namespace kernwerk {

/// Options of `sort` and `argsort`.
struct SortOptions {
  std::vector<Event> after;
  bool descending = false;
};

namespace detail {

template <class T>
concept SortKey = HostNumber<T> && !Complex<T>;

KERNWERK_API Event sort(const Queue& queue, const Region& keys, const Region* values,
                        const SortOptions& options);
KERNWERK_API Event argsort(const Queue& queue, const Term& keys, const Region& order,
                           const SortOptions& options);

}  // namespace detail

/// Sorts the keys in place.
template <detail::SortKey K>
Event sort(const Queue& queue, const Buffer<K>& keys, const SortOptions& options = {}) {
  return detail::sort(queue, region_of(keys), nullptr, options);
}

/// Sorts the keys in place, and moves each value with its key.
template <detail::SortKey K, class V>
Event sort(const Queue& queue, const Buffer<K>& keys, const Buffer<V>& values,
           const SortOptions& options = {}) {
  static_assert(std::has_single_bit(sizeof(V)) && sizeof(V) <= 16,
                "values have 1, 2, 4, 8 or 16 bytes: move others with kw::argsort and kw::gather");
  return detail::sort(queue, region_of(keys), &region_of(values), options);
}

/// Writes the indices of the keys in their sorted order, and leaves the keys as they are.
template <detail::Reals A, std::integral I>
Event argsort(const Queue& queue, const A& keys, const Buffer<I>& order, const SortOptions& options = {}) {
  static_assert(sizeof(I) >= 4, "indices have 32 or 64 bits");
  return detail::argsort(queue, detail::term(keys), region_of(order), options);
}

}  // namespace kernwerk
