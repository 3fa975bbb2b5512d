#pragma once

/// @file
/// Gather, scatter and histogram: algorithms in which the data says where to read or write.

#include <cstdint>
#include <vector>

#include <kernwerk/expression.hpp>

namespace kernwerk {

/// Options of `gather` and `scatter`.
struct IndexOptions {
  std::vector<Event> after;
  /// An index that is out of range never moves an element. Unless this is set, it is also an Error at the
  /// next wait.
  bool skip_out_of_range = false;
};

namespace detail {

KERNWERK_API Event move_by_index(const Queue& queue, bool gathers, const Region& input, const Term& indices,
                                 const Region& output, const IndexOptions& options);
KERNWERK_API Event histogram(const Queue& queue, const Term& input, const Buffer<std::uint64_t>& counts,
                             double low, double high, const CommandOptions& options);

}  // namespace detail

/// Sets `output[i] = input[indices[i]]`.
template <class T, detail::Integers I>
Event gather(const Queue& queue, const Buffer<T>& input, const I& indices, const Buffer<T>& output,
             const IndexOptions& options = {}) {
  return detail::move_by_index(queue, true, region_of(input), detail::term(indices), region_of(output),
                               options);
}

/// Sets `output[indices[i]] = input[i]`. What a repeated index leaves there is not specified.
template <class T, detail::Integers I>
Event scatter(const Queue& queue, const Buffer<T>& input, const I& indices, const Buffer<T>& output,
              const IndexOptions& options = {}) {
  return detail::move_by_index(queue, false, region_of(input), detail::term(indices), region_of(output),
                               options);
}

/// Overwrites `counts` with those of as many equal bins from `low` to `high`. A bin holds its lower edge, and
/// the last one its upper edge too. Other values, and NaN, are not counted.
template <detail::Reals A>
Event histogram(const Queue& queue, const A& input, const Buffer<std::uint64_t>& counts, double low,
                double high, const CommandOptions& options = {}) {
  return detail::histogram(queue, detail::term(input), counts, low, high, options);
}

}  // namespace kernwerk
