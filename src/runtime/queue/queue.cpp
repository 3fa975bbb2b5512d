#include <algorithm>

#include "runtime/library.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/queue/tracked_stream.hpp"
#include "runtime/queue/waiting_parts.hpp"
#include "support/fork.hpp"

namespace kernwerk {

using detail::TrackedStream;

namespace {

/// An out-of-order queue deals its commands to this many in-order ones, which is the same on every driver.
/// One more takes the markers, so that they hold nothing up.
constexpr std::size_t working_parts = 6;

std::shared_ptr<detail::QueueState> create(const Context& context, const QueueOptions& options) {
  refuse_forked_child();
  auto state = std::make_shared<detail::QueueState>(
      context, options.out_of_order ? nullptr
                                    : TrackedStream::create(detail::open_device_of(context), options.timing));
  if (!options.out_of_order) return state;
  state->waiting_parts = std::make_unique<detail::WaitingParts>();
  for (std::size_t i = 0; i <= working_parts; ++i) {
    TrackedStream& part = detail::stream_of(state->parts.emplace_back(context, QueueOptions{options.timing}));
    part.share_faults(detail::stream_of(state->parts.front()));
  }
  return state;
}

void run_callback(const std::function<void()>& function, detail::Faults& faults) noexcept {
  const auto keep = [&](const std::string& message) {
    faults.keep(std::make_exception_ptr(Error{ErrorKind::fault, message}));
  };
  try {
    function();
  } catch (const Error&) {
    faults.keep(std::current_exception());
  } catch (const std::exception& error) {
    keep(fmt::format("a host callback failed: {}", error.what()));
  } catch (...) {
    keep("a host callback failed");
  }
}

}  // namespace

detail::QueueState::QueueState(const Context& context_, std::shared_ptr<TrackedStream> stream_)
    : context{context_}, stream{std::move(stream_)}, pool{Pool::create(open_device_of(context), stream)} {}

detail::QueueState::~QueueState() {
  if (in_forked_child) return;
  if (stream) stream->drain();
  parts.clear();
  waiting_parts.reset();
  // Deferred commands outlive their queue, and so must the blocks of their temporaries.
  const std::shared_ptr<void> close_pool{nullptr, [pool = pool](void*) { pool->close(); }};
  if (stream) stream->hold_to_the_end(close_pool);
}

Queue detail::make_queue(const Context& context, std::shared_ptr<TrackedStream> stream) {
  return Access::make<Queue>(std::make_shared<QueueState>(context, std::move(stream)));
}

const Queue& detail::in_order(const Queue& queue, const std::vector<Event>& after) {
  refuse_forked_child();
  QueueState& state = Access::state(queue);
  if (state.stream) return queue;
  const auto is_blocked = [](const Event& event) {
    return Access::pointer(event) && !Access::state(event).has_passed();
  };
  if (std::ranges::any_of(after, is_blocked))
    return state.waiting_parts->part_for(state.parts.front(), after);
  const std::span parts{state.parts.data(), working_parts};
  // Behind a dependence that ends a part, or in an idle part, the command waits for nothing it need not.
  for (const Event& event : after) {
    const auto& earlier = Access::pointer(event);
    if (!earlier || !earlier->stream || earlier->sequence != earlier->stream->submitted()) continue;
    for (const Queue& part : parts) {
      if (&stream_of(part) == earlier->stream.get()) return part;
    }
  }
  for (const Queue& part : parts) {
    if (stream_of(part).idle()) return part;
  }
  return parts[state.turn++ % working_parts];
}

// Exported, like the others so marked, for the components that are libraries of their own.
Event detail::as_one_command(const Queue& queue, const std::vector<Event>& after,
                             const std::function<void(const Queue&)>& body) {
  const Queue& part = detail::in_order(queue, after);
  return detail::stream_of(part).group(after, [&] { body(part); });
}

Queue::Queue(const Context& context, const QueueOptions& options) : Handle{create(context, options)} {}

const Context& Queue::context() const {
  refuse_forked_child();
  return state_->context;
}

Event Queue::call(std::function<void()> function, const CommandOptions& options) const {
  if (!function) fail(ErrorKind::invalid_argument, "the callback is empty");
  TrackedStream& stream = detail::stream_of(detail::in_order(*this, options.after));
  return stream.submit(
      options.after, {detail::TraceKind::host_call, "callback"}, [&](const TrackedStream::Command& command) {
        command.call(
            [faults = stream.faults(), function = std::move(function)] { run_callback(function, *faults); });
      });
}

Event Queue::marker(const CommandOptions& options) const {
  refuse_forked_child();
  if (state_->stream) return state_->stream->marker(options.after);
  std::vector<Event> after = options.after;
  std::vector<Queue> parts = state_->waiting_parts->all();
  parts.insert(parts.end(), state_->parts.begin(), state_->parts.begin() + working_parts);
  for (const Queue& part : parts) {
    if (!detail::stream_of(part).idle()) after.push_back(part.marker());
  }
  return state_->parts.back().marker({after});
}

Event Queue::barrier(const CommandOptions& options) const {
  Event reached = marker(options);
  for (const Queue& part : state_->parts) part.marker({{reached}});
  if (state_->waiting_parts) state_->waiting_parts->set_barrier(reached);
  return reached;
}

void Queue::finish() const {
  refuse_forked_child();
  if (state_->stream) return state_->stream->finish();
  // All parts finish before the first error is thrown.
  std::vector<Queue> parts = state_->waiting_parts->all();
  parts.insert(parts.end(), state_->parts.begin(), state_->parts.end());
  detail::Faults& faults = *detail::stream_of(state_->parts.front()).faults();
  for (const Queue& part : parts) {
    try {
      TrackedStream& stream = detail::stream_of(part);
      stream.defers() ? stream.settle() : stream.drain();
    } catch (...) {
      faults.keep(std::current_exception());
    }
  }
  state_->waiting_parts->recover();
  faults.report();
}

}  // namespace kernwerk
