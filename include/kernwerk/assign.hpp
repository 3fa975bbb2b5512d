#pragma once

/// @file
/// Computing an expression into memory.

#include <kernwerk/array_expression.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk {

namespace detail {

KERNWERK_API Event assign(const Queue& queue, const Region& output, const Term& term,
                          const CommandOptions& options);

}  // namespace detail

/// Computes `input` into `output` with one kernel, and converts as `cast` does. `output` may be one of the
/// expression's buffers.
template <class T, detail::Sequence A>
Event assign(const Queue& queue, const Buffer<T>& output, const A& input,
             const CommandOptions& options = {}) {
  return detail::assign(queue, region_of(output), detail::term_as<T>(input), options);
}

}  // namespace kernwerk
