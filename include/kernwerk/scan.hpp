#pragma once

/// @file
/// Prefix sums, and picking elements by a condition.
///
/// The input converts to the output's type before it is scanned. 16-bit floats are then combined as floats,
/// and each result is rounded once. A scan's output may be one of its input's arrays.

#include <cstdint>
#include <vector>

#include <kernwerk/expression.hpp>

namespace kernwerk {

/// Options of the scans of arrays.
struct ScanOptions {
  std::vector<Event> after;
  int axis = -1;  ///< Each line along this axis is scanned by itself.
};

namespace detail {

/// Without an identity, which has the output's type, it is a sum. It also takes vectors, which have no DType.
KERNWERK_API Event scan(const Queue& queue, const Term& input, const Array& output, bool inclusive,
                        std::string_view code, const void* identity, const ScanOptions& options);

}  // namespace detail

/// Sets `output[i] = input[0] + ... + input[i]` along one axis, or the same with an operator of yours. The
/// two have one shape, and any strides.
KERNWERK_API Event inclusive_scan(const Queue& queue, const ArrayExpression& input, const Array& output,
                                  const ScanOptions& options = {});
KERNWERK_API Event inclusive_scan(const Queue& queue, const ArrayExpression& input, const Array& output,
                                  const ArrayOperator& op, const ScanOptions& options = {});
template <detail::Sequence A, class T>
Event inclusive_scan(const Queue& queue, const A& input, const Buffer<T>& output,
                     const CommandOptions& options = {}) {
  return inclusive_scan(queue, ArrayExpression{detail::term_as<T>(input)}, Array{output},
                        ScanOptions{options.after});
}
template <detail::Sequence A, class T>
Event inclusive_scan(const Queue& queue, const A& input, const Buffer<T>& output, const Operator<T>& op,
                     const CommandOptions& options = {}) {
  return detail::scan(queue, detail::term_as<T>(input), Array{region_of(output)}, true, op.code, &op.identity,
                      ScanOptions{options.after});
}

/// Sets `output[i] = 0 + input[0] + ... + input[i - 1]` along one axis, or the same with an operator of
/// yours. The two have one shape, and any strides.
KERNWERK_API Event exclusive_scan(const Queue& queue, const ArrayExpression& input, const Array& output,
                                  const ScanOptions& options = {});
KERNWERK_API Event exclusive_scan(const Queue& queue, const ArrayExpression& input, const Array& output,
                                  const ArrayOperator& op, const ScanOptions& options = {});
template <detail::Sequence A, class T>
Event exclusive_scan(const Queue& queue, const A& input, const Buffer<T>& output,
                     const CommandOptions& options = {}) {
  return exclusive_scan(queue, ArrayExpression{detail::term_as<T>(input)}, Array{output},
                        ScanOptions{options.after});
}
template <detail::Sequence A, class T>
Event exclusive_scan(const Queue& queue, const A& input, const Buffer<T>& output, const Operator<T>& op,
                     const CommandOptions& options = {}) {
  return detail::scan(queue, detail::term_as<T>(input), Array{region_of(output)}, false, op.code,
                      &op.identity, ScanOptions{options.after});
}

/// Writes the elements for which `keep`, of the same shape, holds to the front of `output`. Both orders are
/// row-major. Blocks, and returns their number. Throws if there was no room for them all.
KERNWERK_API std::size_t compact(const Queue& queue, const ArrayExpression& input,
                                 const ArrayExpression& keep, const Array& output,
                                 const CommandOptions& options = {});
template <detail::Sequence A, detail::Reals K, class T>
std::size_t compact(const Queue& queue, const A& input, const K& keep, const Buffer<T>& output,
                    const CommandOptions& options = {}) {
  return compact(queue, ArrayExpression{detail::term_as<T>(input)}, ArrayExpression{keep},
                 Array{region_of(output)}, options);
}

/// Does not block, and leaves the number in `count`, one uint64. It includes the elements for which there was
/// no room.
KERNWERK_API Event compact(const Queue& queue, const ArrayExpression& input, const ArrayExpression& keep,
                           const Array& output, const Array& count, const CommandOptions& options = {});
template <detail::Sequence A, detail::Reals K, class T, std::same_as<std::uint64_t> I>
Event compact(const Queue& queue, const A& input, const K& keep, const Buffer<T>& output,
              const Buffer<I>& count, const CommandOptions& options = {}) {
  return compact(queue, ArrayExpression{detail::term_as<T>(input)}, ArrayExpression{keep},
                 Array{region_of(output)}, Array{count}, options);
}

}  // namespace kernwerk
