#include <algorithm>
#include <future>

#include <kernwerk/pipeline.hpp>

#include "runtime/state.hpp"
#include "support/worker.hpp"

namespace kernwerk::detail {
namespace {

constexpr std::size_t slot_count = 3;

bool is_pinned(const Context& context, const Place& host) {
  return host.host_bytes == 0 ||
         open_device_of(context)->native->is_pinned(static_cast<std::byte*>(host.host), host.host_bytes);
}

/// One direction of the pipeline. Ordinary memory is fastest in blocking transfers, so those get a thread.
class Stage {
 public:
  Stage(const Context& context, Place host, bool upload, std::size_t per_chunk)
      : queue_{context},
        host_{std::move(host)},
        upload_{upload},
        pinned_{is_pinned(context, host_)},
        per_chunk_{per_chunk},
        slot_stride_{(per_chunk + 127) / 128 * 128},
        slots_{allocate(context, MemoryKind::device, host_.element, slot_count * slot_stride_, false)} {}

  Region on_device(std::size_t chunk) const {
    const std::size_t left = host_.host_bytes / host_.element.size - chunk * per_chunk_;
    return slots_.view(chunk % slot_count * slot_stride_, std::min(per_chunk_, left));
  }

  void start(std::size_t chunk, const Event& after) {
    const auto task = std::make_shared<std::packaged_task<Event()>>([this, chunk, after] {
      const Region region = on_device(chunk);
      const Place host{.host = static_cast<std::byte*>(host_.host) + chunk * per_chunk_ * host_.element.size,
                       .host_bytes = region.bytes,
                       .element = host_.element};
      return transfer(queue_, upload_ ? host : place(region), upload_ ? place(region) : host, {{after}},
                      !pinned_);
    });
    moving_[chunk % slot_count] = task->get_future();
    if (pinned_) return (*task)();
    worker_.post([task] { (*task)(); });
  }

  /// The end of the last transfer in the slot of `chunk`.
  Event moved(std::size_t chunk) {
    std::future<Event>& slot = moving_[chunk % slot_count];
    return slot.valid() ? slot.get() : Event{};
  }

 private:
  Queue queue_;
  Place host_;
  bool upload_;
  bool pinned_;
  std::size_t per_chunk_;
  std::size_t slot_stride_;
  Region slots_;
  std::array<std::future<Event>, slot_count> moving_;
  Worker worker_;
};

/// Enough chunks that filling and draining cost little, each large enough for the bus and small for the
/// device.
std::size_t choose_chunk(const Context& context, std::size_t items, std::size_t item_bytes, bool pinned) {
  constexpr std::size_t mib = std::size_t{1} << 20;
  const std::size_t room =
      std::min(context.free_memory() / 12, context.device().properties().max_allocation_bytes / 4);
  // Staging needs enough bytes to keep its threads busy.
  const std::size_t least =
      pinned || open_device_of(context)->transfers.staged_from == SIZE_MAX ? 8 * mib : 64 * mib;
  const std::size_t bytes = std::min(std::clamp(items * item_bytes / 48, least, 128 * mib), room);
  return std::max<std::size_t>(bytes / item_bytes, 1);
}

/// Whether no item's output can land on an input that is still to be uploaded.
bool spares_later_inputs(const Place& input, const Place& output, std::size_t items) {
  const auto in = backend::Location::on_host(input.host), out = backend::Location::on_host(output.host);
  if (!backend::overlap(in, input.host_bytes, out, output.host_bytes)) return true;
  // Both ends move evenly, so the first item and the last one tell.
  return out.address + output.host_bytes / items <= in.address + input.host_bytes / items &&
         out.address + output.host_bytes <= in.address + input.host_bytes;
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
  if (!spares_later_inputs(input, output, items)) {
    fail(ErrorKind::invalid_argument,
         "pipeline: the output overlaps the input, and would overwrite items before they are read");
  }

  const std::size_t item_bytes = std::max(input.host_bytes, output.host_bytes) / items;
  const bool pinned = is_pinned(context, input) && is_pinned(context, output);
  const std::size_t per_chunk =
      std::min(options.items_per_chunk > 0 ? std::size_t{options.items_per_chunk}
                                           : choose_chunk(context, items, item_bytes, pinned),
               items);
  const std::size_t chunks = (items - 1) / per_chunk + 1;
  Stage up{context, input, true, in_per_item * per_chunk};
  Stage down{context, output, false, out_per_item * per_chunk};
  const Queue queue{context};

  for (std::size_t chunk = 0; chunk < std::min(slot_count, chunks); ++chunk) up.start(chunk, {});
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
    queue.marker({{up.moved(chunk), down.moved(chunk)}});
    work(queue, up.on_device(chunk), down.on_device(chunk), chunk * per_chunk);
    const Event computed = queue.marker();
    down.start(chunk, computed);
    if (chunk + slot_count < chunks) up.start(chunk + slot_count, computed);
  }
  queue.finish();
  for (std::size_t slot = 0; slot < slot_count; ++slot) down.moved(slot).wait();
}

}  // namespace kernwerk::detail
