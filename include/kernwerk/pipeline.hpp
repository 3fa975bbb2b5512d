#pragma once

/// @file
/// Streaming host data through a device, with transfers that overlap the kernels.

#include <cstddef>
#include <functional>
#include <ranges>

#include <kernwerk/queue.hpp>

namespace kernwerk {

/// How `pipeline` cuts the data into chunks. An item is what must not be cut: a sample, a row, a frame.
struct PipelineOptions {
  Size input_per_item = 1;   ///< The input's elements in one item.
  Size output_per_item = 1;  ///< The output's elements for one item; 0 if nothing comes back.
  Size items_per_chunk = 0;  ///< 0 lets the pipeline choose.
};

namespace detail {

using PipelineWork = std::function<void(const Queue&, const Region&, const Region&, std::size_t)>;

KERNWERK_API void run_pipeline(const Context& context, const Place& input, const Place& output,
                               const PipelineWork& work, const PipelineOptions& options);

}  // namespace detail

/// Streams host data of any size through a device: one chunk is uploaded while the one before is computed and
/// the one before that is downloaded. `work(queue, in, out, first_item)` queues the computation of a chunk
/// and sets all of `out`; it is called in order, on this thread. Returns when `output` is complete.
template <std::ranges::contiguous_range Input, detail::WritableRange Output, class Work>
void pipeline(const Context& context, const Input& input, Output&& output, Work work,
              const PipelineOptions& options = {}) {
  const auto typed = [&](const Queue& queue, const detail::Region& in, const detail::Region& out,
                         std::size_t first) {
    const Buffer<std::ranges::range_value_t<Input>> typed_in{in};
    const Buffer<std::ranges::range_value_t<Output>> typed_out{out};
    work(queue, typed_in, typed_out, first);
  };
  detail::run_pipeline(context, detail::host_place(input), detail::host_place(output), typed, options);
}

}  // namespace kernwerk
