#pragma once

/// @file
/// The base of the classes whose copies share one object. It has no public names.

#include <memory>
#include <utility>

namespace kernwerk::detail {

struct Access;

/// The base of the objects whose copies alias. Moving copies too, so no handle is ever empty.
template <class State>
class Handle {
 public:
  Handle(const Handle&) = default;
  Handle& operator=(const Handle&) = default;
  friend bool operator==(const Handle&, const Handle&) = default;

 protected:
  explicit Handle(std::shared_ptr<State> state) : state_{std::move(state)} {}
  ~Handle() = default;

  std::shared_ptr<State> state_;

 private:
  friend struct Access;
};

}  // namespace kernwerk::detail
