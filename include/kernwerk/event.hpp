#pragma once

/// @file
/// Waiting for commands, and ordering them.

#include <memory>
#include <utility>
#include <vector>

#include <kernwerk/error.hpp>
#include <kernwerk/handle.hpp>

namespace kernwerk {

namespace detail {
struct EventState;
}

/// The end of a queued command. One that is default-constructed has happened.
class KERNWERK_API Event {
 public:
  Event() = default;

  /// Tells whether the command has finished, without waiting.
  bool done() const;
  /// Blocks until the command has finished.
  void wait() const;

  /// Waits, and gives the command's time on the device. Its queue needs `QueueOptions::timing`.
  double seconds() const;

 private:
  friend struct detail::Access;
  explicit Event(std::shared_ptr<detail::EventState> state) : state_{std::move(state)} {}

  std::shared_ptr<detail::EventState> state_;
};

/// The events that a command waits for. Other options structs have the same member `after`.
struct CommandOptions {
  std::vector<Event> after;  ///< The events may come from any queue and any context.
};

}  // namespace kernwerk
