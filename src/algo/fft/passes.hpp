#pragma once

// Transforms and filters of any length, as sequences of passes.

#include <string_view>

#include "algo/fft/pass.hpp"

namespace kernwerk::fft_parts {

using Passes = std::vector<Pass>;

/// The kernels count places in an int, and Bluestein's algorithm doubles a length.
inline constexpr std::size_t longest_axis = std::size_t{1} << 29;

/// Whether butterflies cover all its prime factors.
bool is_smooth(std::size_t length);

/// A length that is fast, and at most a quarter longer.
std::size_t fast_length(std::size_t least);

/// Both ends and the sizes are those of `axis`, whose `whole` is the length. Bluestein's algorithm is used
/// where it is needed.
Passes transform_passes(const Pass& axis, const Context& context, const Limits& limits);

/// A circular convolution over a smooth length with `tap(0)` to `tap(axis.whole - 1)`.
Passes filter_passes(Pass axis, const std::function<Exact(std::size_t)>& tap, const Context& context,
                     const Limits& limits);

/// Builds what `make` gives, with smaller groups if the device turns out to need them.
Passes built(const Context& context, Limits limits, const std::function<Passes(const Limits&)>& make);

/// The queue runs in order. `in` and `out` may overlap in any way.
void run(const Queue& queue, const Passes& passes, const Region& in, const Region& out,
         const Direction& direction = {}, const std::optional<Region>& history = {});

/// a * b, or an error that names `what` if no memory could hold so many points.
std::size_t checked_product(std::size_t a, std::size_t b, std::string_view what);

/// Throws unless the queue and the buffer are of the plan's context, and the buffer has `count` elements.
void require_buffer(const Context& context, const Queue& queue, const Region& buffer, std::size_t count,
                    std::string_view what, std::string_view plan);

}  // namespace kernwerk::fft_parts
