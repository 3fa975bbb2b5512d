#include "runtime/library.hpp"
#include "runtime/transfer/box.hpp"
#include "runtime/transfer/staging.hpp"
#include "runtime/transfer/transfer_plan.hpp"

namespace kernwerk::detail {
namespace {

using backend::Copy;
using backend::Endpoint;

/// Null for the host's memory.
const std::shared_ptr<OpenDevice>* device_of(const Side& side) {
  if (side.image) return &Access::state(*side.image).core;
  return side.endpoint.host ? nullptr : &side.region.memory->core;
}

bool is_foreign(const Side& side, const Lane& lane) {
  return device_of(side) && *device_of(side) != lane.core();
}

bool crosses_contexts(const TransferPlan& plan, const Lane& lane) {
  return is_foreign(plan.from, lane) || is_foreign(plan.to, lane);
}

void admit(Lane& lane, const Side& side, std::string_view role) {
  // Any queue may copy a host buffer.
  if (side.endpoint.host && side.region.memory && side.region.memory->core != lane.core()) return;
  if (const char* problem = side.image ? lane.admit(Access::state(*side.image)) : lane.admit(side.region)) {
    fail(ErrorKind::invalid_argument, "the {} of a copy {}", role, problem);
  }
}

TraceLabel label_of(const Copy& copy) {
  if (!copy.from.host && !copy.to.host) return {TraceKind::device_copy, "copy", copy.bytes()};
  return {TraceKind::transfer,
          !copy.to.host     ? "upload"
          : !copy.from.host ? "download"
                            : "host copy",
          copy.bytes()};
}

bool is_pageable(const OpenDevice& core, const Copy& copy) {
  const Endpoint& side = copy.from.host ? copy.from : copy.to;
  return side.host && !core.native->is_pinned(side.host, span_of(side, copy.extent));
}

/// One copy that the device, or a callback, makes directly.
Event submit(Lane& lane, const TransferPlan& plan, const std::vector<Event>& after, bool through_chunks) {
  const Copy copy = simplified(plan.copy());
  return lane.submit(after, label_of(copy), [&](const Lane::Command& command) {
    for (const Side* side : {&plan.from, &plan.to}) {
      command.use(side->region);
      if (side->image) command.use(*side->image);
      if (side->owner) command.hold(side->owner);
    }
    if (copy.from.host && copy.to.host) return command.call([copy] { copy_on_host(copy); });
    if (through_chunks) return stage_in_order(lane, command, copy);
    for (const Copy& piece : pieces_of(copy)) command.stream().copy(piece);
  });
}

Event submit_async(Lane& lane, const TransferPlan& plan, const std::vector<Event>& after = {}) {
  const OpenDevice& core = *lane.core();
  return submit(lane, plan, after, core.transfers.pageable_copies_block && is_pageable(core, plan.copy()));
}

Event submit_blocking(Lane& lane, const TransferPlan& plan, const std::vector<Event>& after) {
  OpenDevice& core = *lane.core();
  const Copy copy = simplified(plan.copy());
  const bool large = copy.bytes() >= core.transfers.staged_from && !(copy.from.host && copy.to.host);
  if ((large || core.transfers.pageable_copies_block) && is_pageable(core, copy)) {
    // Wait here, not inside the driver, where the lane would stay locked.
    if (!after.empty()) lane.marker(after);
    lane.settle();
    if (large) {
      return lane.group({}, [&] {
        lane.marker();
        const double start = trace_clock();
        core.stagers[copy.from.host ? 0 : 1]->run(core, copy);
        trace_since(start, label_of(copy), lane.id());
        lane.marker();
      });
    }
  }
  return submit(lane, plan, after, false);
}

bool only_host_reaches(const Side& side) {
  return side.image && side.endpoint.image->shape.kind == lang::ImageKind::d1_array &&
         !(*device_of(side))->capabilities.copies_1d_layers_to_buffers;
}

bool are_peers(const OpenDevice& a, const OpenDevice& b) {
  return a.capabilities.copies_to_peers && b.capabilities.copies_to_peers &&
         a.device.backend() == b.device.backend();
}

/// Neither side is an image.
bool sides_overlap(const TransferPlan& plan) {
  const auto [from, to, extent] = plan.copy();
  return backend::overlap(from.location(), span_of(from, extent), to.location(), span_of(to, extent));
}

/// What drivers cannot do in one step: overlap, or change the layout in ways that they lack.
bool needs_temporary(const TransferPlan& plan) {
  const auto [from, to, extent] = plan.copy();
  if (from.image && to.image) return from.image == to.image || from.image->shape.kind != to.image->shape.kind;
  if (from.image || to.image) {
    const Endpoint& other = from.image ? to : from;
    return other.memory && (!is_packed(other, extent) || only_host_reaches(from.image ? plan.from : plan.to));
  }
  const void* const buffer = from.location().space;
  return sides_overlap(plan) ||
         (buffer && buffer == to.location().space && !simplified(plan.copy()).linear());
}

Event copy_between_devices(const Queue& queue, const TransferPlan& plan, const std::vector<Event>& after);

Event copy_through_temporary(const Queue& queue, const TransferPlan& plan, const std::vector<Event>& after) {
  Side middle;
  if (only_host_reaches(plan.from) || only_host_reaches(plan.to)) {
    const auto bytes = std::make_shared<std::vector<std::byte>>(plan.bytes());
    middle = {.endpoint = packed({.host = bytes->data()}, plan.extent), .owner = bytes};
  } else {
    const Region temporary = region_of(queue.temporary<std::byte>(plan.bytes()));
    middle = {packed({.memory = temporary.memory->native.get()}, plan.extent), temporary};
  }
  Lane& lane = lane_of(queue);
  return lane.group(after, [&] {
    for (const TransferPlan& step :
         {TransferPlan{plan.from, middle, plan.extent}, {middle, plan.to, plan.extent}}) {
      if (crosses_contexts(step, lane)) {
        copy_between_devices(queue, step, {});
      } else {
        submit_async(lane, step);
      }
    }
  });
}

/// Through the host, a chunk at a time. The two devices' lanes hand the chunk back and forth by events.
Event copy_between_devices(const Queue& queue, const TransferPlan& plan, const std::vector<Event>& after) {
  Lane& lane = lane_of(queue);
  const bool from_here = !is_foreign(plan.from, lane);
  const Side& there = from_here ? plan.to : plan.from;
  if (is_foreign(plan.from, lane) == is_foreign(plan.to, lane) || plan.from.image || plan.to.image ||
      !(from_here ? plan.from : plan.to).region.memory) {
    fail(ErrorKind::invalid_argument, "the {} of a copy belongs to another context",
         from_here ? "target" : "source");
  }
  if (lane.recording()) fail(ErrorKind::unsupported, "a recording cannot copy between contexts");
  const std::shared_ptr<Lane> other = Lane::create(*device_of(there));
  Lane& source = from_here ? lane : *other;
  Lane& target = from_here ? *other : lane;
  admit(source, plan.from, "source");
  admit(target, plan.to, "target");
  // Two contexts can adopt the same memory.
  if (sides_overlap(plan)) return copy_through_temporary(queue, plan, after);

  const auto join = [&](const Event& last) {
    lane.submit({last}, {}, [&](const Lane::Command& command) { command.hold(other); });
  };
  if (plan.from.endpoint.host || plan.to.endpoint.host) {
    return lane.group(after, [&] { join(submit_async(*other, plan, {lane.marker()})); });
  }
  if (are_peers(*lane.core(), *other->core())) {
    return lane.group(after, [&] { submit(lane, plan, {other->marker()}, false); });
  }
  const std::size_t chunk_bytes = 8 * lane.core()->transfers.chunk_bytes;
  const auto chunk = std::make_shared<std::vector<std::byte>>(std::min(plan.bytes(), chunk_bytes));
  return lane.group(after, [&] {
    Event last = lane.marker();
    for (const Copy& piece : pieces_of(simplified(plan.copy()), chunk_bytes)) {
      const Side middle{.endpoint = packed({.host = chunk->data()}, piece.extent), .owner = chunk};
      last = submit_async(source, {{piece.from, plan.from.region}, middle, piece.extent}, {last});
      last = submit_async(target, {middle, {piece.to, plan.to.region}, piece.extent}, {last});
    }
    join(last);
  });
}

}  // namespace

Event transfer(const Queue& queue, const Place& from, const Place& to, const CopyOptions& options,
               bool block) {
  const Queue& part = in_order(queue, options.after);
  Lane& lane = lane_of(part);
  const TransferPlan plan = plan_transfer(*lane.core(), from, to, options);
  if (block && lane.recording()) lane.finish();  // It refuses.

  Event event;
  if (plan.bytes() == 0) {
    event = lane.marker(options.after);
  } else if (crosses_contexts(plan, lane)) {
    event = copy_between_devices(part, plan, options.after);
  } else {
    admit(lane, plan.from, "source");
    admit(lane, plan.to, "target");
    event = needs_temporary(plan) ? copy_through_temporary(part, plan, options.after)
            : block               ? submit_blocking(lane, plan, options.after)
                                  : submit_async(lane, plan, options.after);
  }
  if (block) lane.finish();
  return event;
}

}  // namespace kernwerk::detail
