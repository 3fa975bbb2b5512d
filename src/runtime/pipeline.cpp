#include <algorithm>
#include <future>

#include <kernwerk/pipeline.hpp>

#include "runtime/state.hpp"

namespace kernwerk::detail {
namespace {

/// One direction of the pipeline: two device buffers, so that one is transferred while the other is computed
/// on.
class Stage {
 public:
  Stage(const Context& context, Place host, std::size_t per_item, std::size_t items_per_chunk)
      : queue_{context}, host_{std::move(host)}, per_item_{per_item}, per_chunk_{per_item * items_per_chunk} {
    for (Region& slot : slots_)
      slot = allocate(context, MemoryKind::device, host_.element, per_chunk_, false);
  }

  Region on_device(std::size_t chunk) const {
    const std::size_t left = host_.host_bytes / host_.element.size - chunk * per_chunk_;
    return slots_[chunk % 2].view(0, std::min(per_chunk_, left));
  }

  void move(std::size_t chunk, bool upload) const {
    const Region region = on_device(chunk);
    const Place host{.host = static_cast<std::byte*>(host_.host) + chunk * per_chunk_ * host_.element.size,
                     .host_bytes = region.bytes,
                     .element = host_.element};
    if (per_item_ > 0)
      transfer(queue_, upload ? host : place(region), upload ? place(region) : host, {}, true);
  }

 private:
  Queue queue_;
  Place host_;
  std::size_t per_item_;
  std::size_t per_chunk_;
  std::array<Region, 2> slots_;
};

/// Enough chunks that filling and draining cost little, each large enough for the bus and small for the
/// device.
std::size_t choose_chunk(const Context& context, std::size_t items, std::size_t item_bytes) {
  constexpr std::size_t mib = std::size_t{1} << 20;
  const std::size_t room =
      std::min(context.free_memory() / 8, context.device().properties().max_allocation_bytes);
  const std::size_t bytes = std::min(std::clamp(items * item_bytes / 32, 16 * mib, 128 * mib), room);
  return std::max<std::size_t>(bytes / item_bytes, 1);
}

}  // namespace

void run_pipeline(const Context& context, const Place& input, const Place& output, const PipelineWork& work,
                  const PipelineOptions& options) {
  const std::size_t inputs = input.host_bytes / input.element.size;
  const std::size_t outputs = output.host_bytes / output.element.size;
  const std::size_t in_per_item = options.input_per_item;
  const std::size_t out_per_item = options.output_per_item;
  if (in_per_item == 0 || inputs % in_per_item != 0) {
    fail(ErrorKind::invalid_argument, "pipeline: {} input elements are no whole number of items of {}",
         inputs, in_per_item);
  }
  const std::size_t items = inputs / in_per_item;
  if (std::size_t wanted = 0; __builtin_mul_overflow(items, out_per_item, &wanted) || wanted != outputs) {
    fail(ErrorKind::invalid_argument, "pipeline: {} items of {} output elements do not match an output of {}",
         items, out_per_item, outputs);
  }
  if (items == 0) return;

  const std::size_t item_bytes = std::max(input.host_bytes, output.host_bytes) / items;
  const std::size_t per_chunk =
      std::min(options.items_per_chunk > 0 ? std::size_t{options.items_per_chunk}
                                           : choose_chunk(context, items, item_bytes),
               items);
  const std::size_t chunks = (items - 1) / per_chunk + 1;
  const Stage up{context, input, in_per_item, per_chunk};
  const Stage down{context, output, out_per_item, per_chunk};
  const Queue queue{context};

  // Transfers block, so that ordinary memory is staged too, and each has a thread for the step.
  for (std::size_t step = 0; step < chunks + 2; ++step) {
    std::future<void> upload;
    std::future<void> download;
    if (step < chunks) upload = std::async(std::launch::async, [&] { up.move(step, true); });
    if (step >= 2) download = std::async(std::launch::async, [&] { down.move(step - 2, false); });
    if (step >= 1 && step <= chunks) {
      work(queue, up.on_device(step - 1), down.on_device(step - 1), (step - 1) * per_chunk);
      queue.finish();
    }
    if (upload.valid()) upload.get();
    if (download.valid()) download.get();
  }
}

}  // namespace kernwerk::detail
