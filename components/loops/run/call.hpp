#pragma once

#include "loops/run/state.hpp"

namespace kernwerk::loops {

using detail::Region;

detail::ElementType element_type_of(Type type);

/// One call of a function: the host's part of its plan. Derived classes keep the memory and start the
/// kernels.
class Call {
 public:
  /// It throws, before anything runs, if the arguments are wrong.
  Call(detail::LoopState& loop, const Queue& queue, std::span<const detail::Argument> arguments,
       const detail::LoopResult& result);
  virtual ~Call() = default;

  void execute();

  detail::LoopState& loop;
  const std::span<const detail::Argument> arguments;
  const std::shared_ptr<const Verdict> verdict;
  const Plan& plan;
  Bindings bindings;  ///< The counters are those of the host's loops.

 protected:
  /// Returns whether it ran a kernel that sets the flag.
  virtual bool start(const Task& task) = 0;
  virtual void swap(const Object& a, const Object& b) = 0;
  /// Waits for the value of a variable.
  virtual void read(const Object& variable, void* value) = 0;

  /// Throws if two parameters share memory and one is written.
  void refuse_overlaps(const std::function<bool(std::size_t, std::size_t)>& overlap) const;
  /// Of a variable or local array.
  std::size_t elements_in(const Object& variable) const;
  /// False if the statement surely does not run.
  bool is_reached(std::size_t node) const;

 private:
  /// The jump that ended them, or `empty`.
  StmtKind perform(const std::vector<Step>& steps);
  StmtKind perform(const Step& step);
  StmtKind repeat(const Step& step);
  bool holds(const Step& step);
  int flag_after(const Task& task);

  detail::LoopResult result_;
};

}  // namespace kernwerk::loops
