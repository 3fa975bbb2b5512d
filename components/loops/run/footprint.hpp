#pragma once

// Which elements a stretch of a task touches. A device group's splits and halos follow from it.

#include "loops/run/launcher.hpp"

namespace kernwerk::loops {

/// Elements from `first` to before `end`.
struct Span {
  std::size_t first = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - first; }
};

struct Footprint {
  Span touched;
  Span written;
  bool is_overwritten = false;  ///< None of it is read, and all of it is set.
};

class Footprints {
 public:
  /// With `finishes`, those of the kernel that ends the task's reductions.
  Footprints(const Call& call, const Task& task, const std::vector<std::size_t>& trips, bool finishes);

  Footprint of(const Object& variable, std::size_t elements, const Stretch& stretch) const;
  /// The outermost axis along which any two stretches write to separate spans; -1 if there is none.
  int cut_axis() const;

  std::map<const Object*, std::vector<const Access*>> accesses;

 private:
  /// Empty if the access never happens.
  std::optional<Bindings> counters_at(const Access& access, const Stretch& stretch) const;
  bool writes_apart(const std::vector<const Access*>& to_one_variable, std::size_t level) const;
  bool fills(const Access& access, const Bindings& bindings, const Span& span) const;

  const Call& call_;
  const Algebra& algebra_;
  const Task& task_;
  const std::vector<std::size_t>& trips_;
};

}  // namespace kernwerk::loops
