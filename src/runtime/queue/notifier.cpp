#include "runtime/queue/notifier.hpp"

#include <condition_variable>
#include <list>
#include <thread>

#include "runtime/notice.hpp"

namespace kernwerk::detail {
namespace {

struct Notification {
  std::shared_ptr<EventState> event;
  std::function<void(const Error*)> function;

  void run() const noexcept {
    std::optional<Error> failure;
    try {
      if (event) await_event(*event);
    } catch (const Error& error) {
      failure = error;
    } catch (const std::exception& error) {
      failure.emplace(ErrorKind::fault, error.what());
    }
    try {
      function(failure ? &*failure : nullptr);
    } catch (const std::exception& error) {
      notice("an event's callback failed: {}", error.what());
    } catch (...) {
      notice("an event's callback failed");
    }
  }
};

thread_local bool on_notifier_thread = false;

/// Each stream with notifications has a thread, which waits for them in the stream's order. No thread waits
/// for an undecided event, so one user event holds up no other's function.
class Notifier {
 public:
  void add(Notification notification) {
    const std::lock_guard lock{mutex_};
    if (!notification.event || notification.event->is_decided()) return schedule(notification);
    undecided_.push_back(std::move(notification));
  }

  void schedule_decided() {
    const std::lock_guard lock{mutex_};
    for (auto each = undecided_.begin(); each != undecided_.end();) {
      if (each->event->is_decided()) {
        schedule(*each);
        each = undecided_.erase(each);
      } else {
        ++each;
      }
    }
  }

  std::uint64_t wait() {
    std::unique_lock lock{mutex_};
    if (!on_notifier_thread) idle_.wait(lock, [this] { return due_.empty(); });
    return finished_;
  }

 private:
  void schedule(Notification& notification) {
    const EventState* event = notification.event.get();
    const TrackedStream* stream = event ? event->stream.get() : nullptr;
    if (!due_.contains(stream)) std::thread{[this, stream] { serve(stream); }}.detach();
    due_[stream].emplace(event ? event->sequence : 0, std::move(notification));
  }

  void serve(const TrackedStream* stream) {
    on_notifier_thread = true;
    std::unique_lock lock{mutex_};
    for (auto& queue = due_[stream]; !queue.empty(); ++finished_) {
      auto first = queue.extract(queue.begin());
      lock.unlock();
      first.mapped().run();
      first = {};
      lock.lock();
    }
    due_.erase(stream);
    idle_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable idle_;
  std::list<Notification> undecided_;
  std::map<const TrackedStream*, std::multimap<std::uint64_t, Notification>> due_;
  std::uint64_t finished_ = 0;
};

Notifier& notifier() {
  static auto* const instance = new Notifier;  // Used at exit.
  return *instance;
}

}  // namespace

void notify_after(std::shared_ptr<EventState> event, std::function<void(const Error*)> function) {
  notifier().add({std::move(event), std::move(function)});
}

void notify_of_decisions() { notifier().schedule_decided(); }

std::uint64_t wait_for_notifications() { return notifier().wait(); }

}  // namespace kernwerk::detail
