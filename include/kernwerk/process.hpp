#pragma once

/// @file
/// What kernwerk does for the whole process. Bindings to other languages need these calls.

#include <functional>
#include <string_view>

#include <kernwerk/error.hpp>

namespace kernwerk {

/// Does now what kernwerk does at exit: waits for all commands and callbacks, fails the user events that are
/// still undecided, and releases the memory that only commands held. kernwerk stays usable afterwards.
KERNWERK_API void drain();

/// Receives a line that is no error of any call, such as "ignoring the tuning file ...". Any thread may call
/// it.
using NoticeHandler = std::function<void(std::string_view line)>;

/// Replaces the handler, and returns the previous one. The first one writes to standard error, and an empty
/// one discards the notices.
KERNWERK_API NoticeHandler set_notice_handler(NoticeHandler handler);

}  // namespace kernwerk
