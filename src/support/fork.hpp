#pragma once

// fork copies neither the drivers' threads nor ours, so a child would wait for them, and for the locks that
// they held, for ever. In a child, calls therefore throw before they take a lock, and nothing is released.

#include <memory>

namespace kernwerk {

/// Set in the child while it has one thread, and never again.
extern bool in_forked_child;

/// Call it before a driver starts. Children that were forked earlier can start their own.
void watch_for_fork();

[[noreturn]] void fail_in_forked_child();

inline void refuse_forked_child() {
  if (in_forked_child) [[unlikely]]
    fail_in_forked_child();
}

/// As std::make_shared, for an object that a forked child must abandon instead of destroying.
template <class T, class... Args>
std::shared_ptr<T> make_parent_owned(Args&&... args) {
  return {new T(std::forward<Args>(args)...), [](T* object) {
            if (!in_forked_child) delete object;
          }};
}

}  // namespace kernwerk
