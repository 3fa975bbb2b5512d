#pragma once

/// @file
/// Queues, which run kernels and transfers on a device.

#include <array>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include <kernwerk/argument.hpp>
#include <kernwerk/program.hpp>
#include <kernwerk/transfer.hpp>

namespace kernwerk {

/// Options of `Queue::launch`.
struct LaunchOptions {
  std::vector<Event> after;
  Size shared_bytes = 0;  ///< For the `extern __shared__` array of a CUDA kernel.
};

/// Options of a `Queue`.
struct QueueOptions {
  bool timing = false;        ///< Enables Event::seconds, at a few microseconds a command.
  bool out_of_order = false;  ///< Only events and barriers order the commands.
};

namespace detail {

struct QueueState;
struct RecordingState;

KERNWERK_API Event launch(const Queue& queue, const Kernel& kernel, const Range& range,
                          const LaunchOptions& options, std::span<const Argument> arguments);
/// With `block`, it has finished on return.
KERNWERK_API Event transfer(const Queue& queue, const Place& from, const Place& to,
                            const CopyOptions& options, bool block);
KERNWERK_API Event fill(const Queue& queue, const Region& region, const void* value,
                        const CommandOptions& options);
KERNWERK_API Region temporary(const Queue& queue, const ElementType& element, std::size_t count);
KERNWERK_API std::pair<std::shared_ptr<MappingState>, void*> map(const Queue& queue, const Region& region,
                                                                 MapMode mode, const CommandOptions& options);
/// The bytes that a transfer out of `from` takes.
KERNWERK_API std::size_t packed_bytes(const Place& from, const CopyOptions& options);

}  // namespace detail

/// Commands that Queue::record took down, with their arguments.
class Recording : public detail::Handle<detail::RecordingState> {
  friend struct detail::Access;
  using Handle::Handle;
};

/// Runs commands on a device, by default in order. The last copy's destructor waits for them, except for
/// those that wait for a `UserEvent`.
class KERNWERK_API Queue : public detail::Handle<detail::QueueState> {
 public:
  explicit Queue(const Context& context, const QueueOptions& options = {});
  const Context& context() const;

  /// Checks the arguments against the kernel's parameters, queues the kernel, and returns at once.
  template <class... Args>
  Event launch(const Kernel& kernel, const Range& range, const LaunchOptions& options,
               const Args&... args) const {
    const std::array<detail::Argument, sizeof...(Args)> arguments{detail::argument(args)...};
    return detail::launch(*this, kernel, range, options, arguments);
  }
  template <class... Args>
  Event launch(const Kernel& kernel, const Range& range, const Args&... args) const {
    return launch(kernel, range, LaunchOptions{}, args...);
  }

  /// The same launch, with the same checks, from a list of arguments.
  Event launch_with(const Kernel& kernel, const Range& range, std::span<const Argument> arguments,
                    const LaunchOptions& options = {}) const;

  // Blocking transfers, of buffers and images. Without a box, both sides must be of one size.

  /// Copies from the device to the host, and blocks until that is done.
  template <class T>
  std::vector<T> read(const Buffer<T>& from, const CopyOptions& options = {}) const {
    return read_new<T>(detail::place(from), options);
  }
  template <class T>
  std::vector<T> read(const Image& from, const CopyOptions& options = {}) const {
    return read_new<T>(detail::place(from), options);
  }
  template <detail::WritableRange R, detail::Holds<std::ranges::range_value_t<R>> D>
  Event read(const D& from, R&& to, const CopyOptions& options = {}) const {
    return detail::transfer(*this, detail::place(from), detail::host_place(to), options, true);
  }
  /// Copies from the host to the device, and blocks until that is done.
  template <std::ranges::contiguous_range R, detail::Holds<std::ranges::range_value_t<R>> D>
  Event write(const D& to, const R& from, const CopyOptions& options = {}) const {
    return detail::transfer(*this, detail::host_place(from), detail::place(to), options, true);
  }

  // Transfers that return at once. The queue keeps their host memory alive, unless it is borrowed.

  /// Queues a copy to the host. The queue keeps the host memory alive, unless it is borrowed.
  template <class T>
  Download<T> read_async(const Buffer<T>& from, const CopyOptions& options = {}) const {
    return read_async(from, std::vector<T>(detail::packed_bytes(detail::place(from), options) / sizeof(T)),
                      options);
  }
  template <class T, detail::Holds<T> D>
  Download<T> read_async(const D& from, std::vector<T>&& to, const CopyOptions& options = {}) const {
    const auto owned = std::make_shared<std::vector<T>>(std::move(to));
    return {detail::transfer(*this, detail::place(from), detail::host_place(*owned, owned), options, false),
            owned};
  }
  template <class T, detail::Holds<T> D>
  Event read_async(const D& from, const HostBuffer<T>& to, const CopyOptions& options = {}) const {
    return copy(from, to, options);
  }
  template <class T, detail::Holds<T> D>
  Event read_async(const D& from, Borrowed<T> to, const CopyOptions& options = {}) const {
    static_assert(!std::is_const_v<T>, "cannot read into const memory");
    return detail::transfer(*this, detail::place(from), detail::host_place(to.memory), options, false);
  }
  /// Queues a copy to the device. The queue keeps the host memory alive, unless it is borrowed.
  template <class T, detail::Holds<T> D>
  Event write_async(const D& to, std::vector<T>&& from, const CopyOptions& options = {}) const {
    const auto owned = std::make_shared<std::vector<T>>(std::move(from));
    return detail::transfer(*this, detail::host_place(*owned, owned), detail::place(to), options, false);
  }
  template <class T, detail::Holds<T> D>
  Event write_async(const D& to, const HostBuffer<T>& from, const CopyOptions& options = {}) const {
    return copy(from, to, options);
  }
  template <class T, detail::Holds<std::remove_const_t<T>> D>
  Event write_async(const D& to, Borrowed<T> from, const CopyOptions& options = {}) const {
    return detail::transfer(*this, detail::host_place(from.memory), detail::place(to), options, false);
  }

  /// Copies between buffers and images. They may overlap, and one of two buffers may be on another device.
  template <class From, class To>
  Event copy(const From& from, const To& to, const CopyOptions& options = {}) const {
    return detail::transfer(*this, detail::place(from), detail::place(to), options, false);
  }

  /// Sets every element to `value`.
  template <class T>
  Event fill(const Buffer<T>& buffer, const std::type_identity_t<T>& value,
             const CommandOptions& options = {}) const {
    return detail::fill(*this, region_of(buffer), &value, options);
  }

  /// Makes a buffer's elements accessible on the host, and blocks until they are.
  template <class T>
  Mapping<T> map(const Buffer<T>& buffer, MapMode mode = MapMode::read_write,
                 const CommandOptions& options = {}) const {
    auto [state, data] = detail::map(*this, region_of(buffer), mode, options);
    return {std::move(state), {static_cast<T*>(data), buffer.size()}};
  }

  /// Uninitialised memory from this queue's pool. Drop it as soon as the work that uses it is queued.
  template <class T>
  Buffer<T> temporary(Size count) const {
    return Buffer<T>{detail::temporary(*this, detail::element_type<T>, count)};
  }

  /// Runs `function` as a command, on another thread. It must call neither kernwerk nor CUDA, nor wait for
  /// anything queued after it. What it throws becomes an Error at the next wait. `Event::when_done` has no
  /// such limits.
  Event call(std::function<void()> function, const CommandOptions& options = {}) const;

  /// An event that happens once every earlier command has finished.
  Event marker(const CommandOptions& options = {}) const;

  /// A marker that later commands wait for.
  Event barrier(const CommandOptions& options = {}) const;

  /// Takes down the commands that `body` gives to its queue, and runs none. `body` cannot wait.
  Recording record(const std::function<void(Queue&)>& body) const;
  /// Queues the commands of a recording.
  Event replay(const Recording& recording, const CommandOptions& options = {}) const;

  /// Blocks until every queued command has finished.
  void finish() const;

 private:
  friend struct detail::Access;
  using Handle::Handle;

  template <class T>
  std::vector<T> read_new(const detail::Place& from, const CopyOptions& options) const {
    std::vector<T> values(detail::packed_bytes(from, options) / sizeof(T));
    detail::transfer(*this, from, detail::host_place(values), options, true);
    return values;
  }
};

}  // namespace kernwerk
