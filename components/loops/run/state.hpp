#pragma once

#include <mutex>

#include <kernwerk/loop.hpp>

#include "backend/backend.hpp"
#include "loops/print/kernel_text.hpp"
#include "loops/run/limits.hpp"

namespace kernwerk::loops {

/// How to run a function for some sizes.
struct Verdict {
  Sizes sizes;
  const Plan* plan = nullptr;
  std::set<const Task*> checked;  ///< They have accesses that only the data keeps in bounds.
};

}  // namespace kernwerk::loops

namespace kernwerk::detail {

struct LoopState {
  /// It reads a function even if its loops must be refused.
  LoopState(std::string text, const std::string& file_name, const LoopOptions& options);

  /// The plan for calls that keep all assumptions.
  const loops::Plan& first_plan() const { return *first_plan_; }
  const loops::Plan& plan_for(const std::vector<loops::Number>& values);
  /// Checks the arguments against the parameters. A buffer needs no memory for that.
  loops::Sizes sizes_of(const Queue& queue, std::span<const Argument> arguments) const;
  /// Throws if the call would run out of bounds.
  std::shared_ptr<const loops::Verdict> judge(loops::Sizes sizes);
  const loops::KernelText& text(const loops::Plan& plan, const loops::Task& task, const loops::Style& style);

  loops::Routine routine;
  const LoopOptions options;

 private:
  const loops::Plan& plan_on(const loops::Premises& premises);

  backend::Function function_;
  const loops::Plan* first_plan_ = nullptr;
  std::mutex mutex_;
  std::map<loops::Premises, std::unique_ptr<const loops::Plan>> plans_;
  std::map<std::pair<const loops::Task*, loops::Style>, loops::KernelText> texts_;
  std::shared_ptr<const loops::Verdict> last_verdict_;
};

}  // namespace kernwerk::detail
