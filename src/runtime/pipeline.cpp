#include <algorithm>
#include <future>

#include <kernwerk/pipeline.hpp>

#include "runtime/state.hpp"
#include "support/worker.hpp"

namespace kernwerk::detail {
namespace {

constexpr std::size_t slot_count = 3;

/// One direction of the pipeline. Its transfers block, so that ordinary memory is staged too, and have a
/// thread.
class Stage {
 public:
  Stage(const Context& context, Place host, std::size_t per_item, std::size_t items_per_chunk)
      : queue_{context}, host_{std::move(host)}, per_chunk_{per_item * items_per_chunk} {
    for (Region& slot : slots_)
      slot = allocate(context, MemoryKind::device, host_.element, per_chunk_, false);
  }

  Region on_device(std::size_t chunk) const {
    const std::size_t left = host_.host_bytes / host_.element.size - chunk * per_chunk_;
    return slots_[chunk % slot_count].view(0, std::min(per_chunk_, left));
  }

  void start(std::size_t chunk, bool upload) {
    const auto task = std::make_shared<std::packaged_task<void()>>([this, chunk, upload] {
      const Region region = on_device(chunk);
      const Place host{.host = static_cast<std::byte*>(host_.host) + chunk * per_chunk_ * host_.element.size,
                       .host_bytes = region.bytes,
                       .element = host_.element};
      transfer(queue_, upload ? host : place(region), upload ? place(region) : host, {}, true);
    });
    moving_[chunk % slot_count] = task->get_future();
    worker_.post([task] { (*task)(); });
  }

  /// Waits until the slot of `chunk` is no longer being transferred.
  void wait(std::size_t chunk) {
    if (std::future<void>& slot = moving_[chunk % slot_count]; slot.valid()) slot.get();
  }

 private:
  Queue queue_;
  Place host_;
  std::size_t per_chunk_;
  std::array<Region, slot_count> slots_;
  std::array<std::future<void>, slot_count> moving_;
  Worker worker_;
};

/// Enough chunks that filling and draining cost little, each large enough for the bus and small for the
/// device.
std::size_t choose_chunk(const Context& context, std::size_t items, std::size_t item_bytes, bool pinned) {
  constexpr std::size_t mib = std::size_t{1} << 20;
  const std::size_t room =
      std::min(context.free_memory() / 12, context.device().properties().max_allocation_bytes);
  // Staging needs enough bytes to keep its threads busy.
  const std::size_t least =
      pinned || context.device().kind() != DeviceKind::discrete_gpu ? 8 * mib : 64 * mib;
  const std::size_t bytes = std::min(std::clamp(items * item_bytes / 48, least, 128 * mib), room);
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
  const bool pinned =
      core_of(context)->native->is_pinned(static_cast<std::byte*>(input.host), input.host_bytes);
  const std::size_t per_chunk =
      std::min(options.items_per_chunk > 0 ? std::size_t{options.items_per_chunk}
                                           : choose_chunk(context, items, item_bytes, pinned),
               items);
  const std::size_t chunks = (items - 1) / per_chunk + 1;
  Stage up{context, input, in_per_item, per_chunk};
  Stage down{context, output, out_per_item, per_chunk};
  const Queue queue{context};

  for (std::size_t chunk = 0, started = 0; chunk < chunks; ++chunk) {
    for (; started < std::min(chunk + slot_count, chunks); ++started) up.start(started, true);
    up.wait(chunk);
    down.wait(chunk);
    work(queue, up.on_device(chunk), down.on_device(chunk), chunk * per_chunk);
    queue.finish();
    down.start(chunk, false);
  }
  for (std::size_t slot = 0; slot < slot_count; ++slot) down.wait(slot);
}

}  // namespace kernwerk::detail
