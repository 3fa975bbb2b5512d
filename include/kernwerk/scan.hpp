#pragma once

/// @file
/// Prefix sums, and picking elements by a condition.
///
/// The input converts to the output's type before it is scanned. A scan's output may be one of its input's
/// buffers.

#include <cstdint>

#include <kernwerk/expression.hpp>

namespace kernwerk {

namespace detail {

/// Without an identity it is a sum.
KERNWERK_API Event scan(const Queue& queue, const Term& input, const Region& output, bool inclusive,
                        std::string_view code, const void* identity, const CommandOptions& options);
KERNWERK_API Event compact(const Queue& queue, const Term& input, const Term& keep, const Region& output,
                           const Buffer<std::uint64_t>& count, const CommandOptions& options);
KERNWERK_API std::size_t compact(const Queue& queue, const Term& input, const Term& keep,
                                 const Region& output, const CommandOptions& options);

}  // namespace detail

/// Sets `output[i] = input[0] + ... + input[i]`, or the same with an operator of yours.
template <detail::Sequence A, detail::HostNumber T>
Event inclusive_scan(const Queue& queue, const A& input, const Buffer<T>& output,
                     const CommandOptions& options = {}) {
  return detail::scan(queue, detail::term_as<T>(input), region_of(output), true, {}, nullptr, options);
}
template <detail::Sequence A, class T>
Event inclusive_scan(const Queue& queue, const A& input, const Buffer<T>& output, const Operator<T>& op,
                     const CommandOptions& options = {}) {
  return detail::scan(queue, detail::term_as<T>(input), region_of(output), true, op.code, &op.identity,
                      options);
}

/// Sets `output[i] = 0 + input[0] + ... + input[i - 1]`, or the same with an operator of yours.
template <detail::Sequence A, detail::HostNumber T>
Event exclusive_scan(const Queue& queue, const A& input, const Buffer<T>& output,
                     const CommandOptions& options = {}) {
  return detail::scan(queue, detail::term_as<T>(input), region_of(output), false, {}, nullptr, options);
}
template <detail::Sequence A, class T>
Event exclusive_scan(const Queue& queue, const A& input, const Buffer<T>& output, const Operator<T>& op,
                     const CommandOptions& options = {}) {
  return detail::scan(queue, detail::term_as<T>(input), region_of(output), false, op.code, &op.identity,
                      options);
}

/// Writes the elements for which `keep` holds to the front of `output`, in order. Blocks, and returns their
/// number. Throws if there was no room for them all.
template <detail::Sequence A, detail::Reals K, class T>
std::size_t compact(const Queue& queue, const A& input, const K& keep, const Buffer<T>& output,
                    const CommandOptions& options = {}) {
  return detail::compact(queue, detail::term_as<T>(input), detail::term_as<bool>(keep), region_of(output),
                         options);
}

/// Does not block, and leaves the number in `count`. It includes the elements for which there was no room.
template <detail::Sequence A, detail::Reals K, class T, std::same_as<std::uint64_t> I>
Event compact(const Queue& queue, const A& input, const K& keep, const Buffer<T>& output,
              const Buffer<I>& count, const CommandOptions& options = {}) {
  return detail::compact(queue, detail::term_as<T>(input), detail::term_as<bool>(keep), region_of(output),
                         count, options);
}

}  // namespace kernwerk
