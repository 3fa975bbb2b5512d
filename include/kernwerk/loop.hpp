#pragma once

/// @file
/// Serial C loops made parallel. Link `kernwerk::loops`.

#include <kernwerk/group.hpp>

namespace kernwerk {

/// How a `Loop` reads its C source.
struct LoopOptions {
  /// The function's name. Leave it out if the file has just one function besides `main` and its own helpers.
  std::string function;
  std::map<std::string, std::string> defines;
  std::vector<std::filesystem::path> include_paths;
  std::vector<std::string> flags;  ///< OpenCL's standard build options.
  /// Subscripts that depend on the data, as in `x[index[i]]`, go unchecked, as they do in C.
  bool trust_subscripts = false;
};

namespace detail {

struct LoopState;

/// Where a function's value goes.
struct LoopResult {
  void* value = nullptr;
  ElementType element{};
};

KERNWERK_API Event run(LoopState& loop, const Queue& queue, const CommandOptions& options,
                       std::span<const Argument> arguments, const LoopResult& result);
KERNWERK_API GroupReport run(LoopState& loop, const DeviceGroup& group,
                             std::span<const GroupArgument> arguments, const LoopResult& result);

template <class T>
GroupArgument loop_argument(T& value) {
  if constexpr (HostArray<T&>) {
    return split(value);
  } else {
    return {.plain = argument(value)};
  }
}

}  // namespace detail

/// A C function whose loops run in parallel on any device. Reading it throws if that cannot be proved safe.
class KERNWERK_API Loop : public detail::Handle<detail::LoopState> {
 public:
  /// Reads and analyses a function of a C file.
  static Loop from_file(const std::filesystem::path& path, const LoopOptions& options = {});
  /// Reads and analyses a function of a C text.
  static Loop from_source(std::string_view text, const LoopOptions& options = {});

  /// A line for each loop: what became of it, and why.
  std::string explain() const;

  /// Takes the function's arguments, with buffers for its pointers, and acts as one command.
  template <class... Args>
  Event run(const Queue& queue, const CommandOptions& options, const Args&... args) const {
    const std::array<detail::Argument, sizeof...(Args)> arguments{detail::argument(args)...};
    return detail::run(*state_, queue, options, arguments, {});
  }
  template <class... Args>
  Event run(const Queue& queue, const Args&... args) const {
    return run(queue, CommandOptions{}, args...);
  }

  /// Takes host arrays for its pointers, derives their splits and halos, and returns when they hold the
  /// result.
  template <class... Args>
  GroupReport run(const DeviceGroup& group, Args&&... args) const {
    const std::array<detail::GroupArgument, sizeof...(Args)> arguments{detail::loop_argument(args)...};
    return detail::run(*state_, group, arguments, {});
  }

  /// As `run`, but waits for the value that the function returns.
  template <class T, class... Args>
  T result(const Queue& queue, const Args&... args) const {
    T value{};
    const std::array<detail::Argument, sizeof...(Args)> arguments{detail::argument(args)...};
    detail::run(*state_, queue, {}, arguments, {&value, detail::element_type<T>});
    return value;
  }
  template <class T, class... Args>
  T result(const DeviceGroup& group, Args&&... args) const {
    T value{};
    const std::array<detail::GroupArgument, sizeof...(Args)> arguments{detail::loop_argument(args)...};
    detail::run(*state_, group, arguments, {&value, detail::element_type<T>});
    return value;
  }

 private:
  friend struct detail::Access;
  using Handle::Handle;
};

}  // namespace kernwerk
