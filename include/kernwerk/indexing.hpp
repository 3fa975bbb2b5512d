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
  int axis = 0;  ///< The axis that the indices count along.
};

/// Sets `output[i] = input[indices[i]]`, where the two have one type. As in NumPy's `take`, the output's
/// shape is the input's, with the shape of the indices in place of the axis.
KERNWERK_API Event gather(const Queue& queue, const Array& input, const ArrayExpression& indices,
                          const Array& output, const IndexOptions& options = {});
template <class T, detail::Integers I>
Event gather(const Queue& queue, const Buffer<T>& input, const I& indices, const Buffer<T>& output,
             const IndexOptions& options = {}) {
  return gather(queue, Array{region_of(input)}, ArrayExpression{indices}, Array{region_of(output)}, options);
}

/// Sets `output[indices[i]] = input[i]`, with the shapes of `gather` exchanged. What a repeated index leaves
/// there is not specified.
KERNWERK_API Event scatter(const Queue& queue, const Array& input, const ArrayExpression& indices,
                           const Array& output, const IndexOptions& options = {});
template <class T, detail::Integers I>
Event scatter(const Queue& queue, const Buffer<T>& input, const I& indices, const Buffer<T>& output,
              const IndexOptions& options = {}) {
  return scatter(queue, Array{region_of(input)}, ArrayExpression{indices}, Array{region_of(output)}, options);
}

/// Overwrites `counts`, which are uint64, with those of as many equal bins from `low` to `high`. A bin holds
/// its lower edge, and the last one its upper edge too. Other values, and NaN, are not counted.
KERNWERK_API Event histogram(const Queue& queue, const ArrayExpression& input, const Array& counts,
                             double low, double high, const CommandOptions& options = {});
template <detail::Reals A>
Event histogram(const Queue& queue, const A& input, const Buffer<std::uint64_t>& counts, double low,
                double high, const CommandOptions& options = {}) {
  return histogram(queue, ArrayExpression{input}, Array{counts}, low, high, options);
}

}  // namespace kernwerk
