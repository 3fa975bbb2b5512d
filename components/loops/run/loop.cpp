#include "loops/print/c_printer.hpp"
#include "loops/run/state.hpp"
#include "runtime/library.hpp"
#include "runtime/queue/arguments.hpp"
#include "support/files.hpp"

namespace kernwerk {
namespace detail {

LoopState::LoopState(std::string text, const std::string& file_name, const LoopOptions& options)
    : options{options} {
  loops::read_routine(
      routine,
      {std::move(text), file_name, {options.defines.begin(), options.defines.end()}, options.include_paths},
      options.function);
  function_.signature = routine.signature;
  first_plan_ = &plan_on({});
}

const loops::Plan& LoopState::plan_on(const loops::Premises& premises) {
  std::unique_ptr<const loops::Plan>& plan = plans_[premises];
  if (!plan) plan = std::make_unique<const loops::Plan>(routine, premises);
  return *plan;
}

const loops::Plan& LoopState::plan_for(const std::vector<loops::Number>& values) {
  const std::lock_guard lock{mutex_};
  loops::Premises premises;
  std::string problem;
  for (int round = 0;; ++round) {
    const loops::Plan& plan = plan_on(premises);
    if (const std::string why = problem.empty() ? "" : refusal(plan); !why.empty()) {
      if (premises.values == values) fail(ErrorKind::invalid_argument, "{}, and so:\n{}", problem, why);
      // With numbers for its parameters, a subscript such as i * w + j is affine whatever j does.
      premises = {{}, values};
      continue;
    }
    // One breach can cause others, so at first they are taken singly. But each round is a whole analysis.
    const std::vector<loops::Breach> breaches =
        broken_assumptions(plan.model, values, round < 3 ? 1 : SIZE_MAX);
    if (breaches.empty()) return plan;
    const loops::Assumption* broken = breaches[0].assumption;
    const loops::Expr& expr = *broken->expr;
    const std::string spelled = expr.kind == lang::ExprKind::index
                                    ? std::string{expr.text}
                                    : loops::CPrinter{routine.unit, false}.text(expr);
    problem = fmt::format(
        "{}: with these arguments, '{}' (line {}) {}{}", routine.signature.name, spelled, expr.where.line,
        breaches[0].is_certain ? "" : "is too intricate to tell whether it ", broken->otherwise);
    const std::size_t known = premises.excluded.size();
    premises.excluded.insert(broken->excluded.begin(), broken->excluded.end());
    if (premises.excluded.size() == known) throw Error{ErrorKind::invalid_argument, problem};
    for (const loops::Breach& breach : breaches)
      premises.excluded.insert(breach.assumption->excluded.begin(), breach.assumption->excluded.end());
  }
}

loops::Sizes LoopState::sizes_of(const Queue& queue, std::span<const Argument> arguments) const {
  check_count(function_, arguments.size());
  loops::Sizes sizes{std::vector<loops::Number>(arguments.size()),
                     std::vector<std::size_t>(arguments.size())};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const lang::Type type = routine.parameters[i]->type;
    Argument argument = arguments[i];
    Region typed;
    if (argument.kind == Argument::Kind::buffer && type->is_pointer()) {
      typed = *static_cast<const Region*>(argument.object);
      sizes.elements[i] = std::exchange(typed.bytes, 0) / routine.signature.parameters[i].element.size;
      argument.object = &typed;
    }
    const std::uint64_t word = detail::bind(stream_of(queue), function_, i, argument).word;
    if (!type->is_integer()) continue;
    const int unused = 64 - 8 * static_cast<int>(size_of(type));
    sizes.values[i] = lang::is_signed(type->scalar)
                          ? loops::Number{static_cast<std::int64_t>(word << unused) >> unused}
                          : loops::Number{word};
  }
  return sizes;
}

std::shared_ptr<const loops::Verdict> LoopState::judge(loops::Sizes sizes) {
  std::unique_lock lock{mutex_};
  if (last_verdict_ && last_verdict_->sizes == sizes) return last_verdict_;
  lock.unlock();
  const loops::Plan& plan = plan_for(sizes.values);
  const std::set<std::size_t> unproved = check_bounds(plan.model, sizes);
  const auto verdict = std::make_shared<loops::Verdict>(loops::Verdict{std::move(sizes), &plan});
  for (const loops::Task* task : plan.tasks) {
    for (const std::size_t access : task->accesses) {
      if (unproved.contains(access) && !options.trust_subscripts) verdict->checked.insert(task);
    }
  }
  lock.lock();
  return last_verdict_ = verdict;
}

const loops::KernelText& LoopState::text(const loops::Plan& plan, const loops::Task& task,
                                         const loops::Style& style) {
  const std::lock_guard lock{mutex_};
  const auto known = texts_.find({&task, style});
  return known != texts_.end() ? known->second : texts_[{&task, style}] = write_kernel(plan, task, style);
}

namespace {

Loop make_loop(std::string text, const std::string& file_name, const LoopOptions& options) {
  const auto state = std::make_shared<LoopState>(std::move(text), file_name, options);
  if (const std::string why = refusal(state->first_plan()); !why.empty()) throw Error{ErrorKind::build, why};
  return Access::make<Loop>(state);
}

}  // namespace
}  // namespace detail

Loop Loop::from_file(const std::filesystem::path& path, const LoopOptions& options) {
  return detail::make_loop(read_file(path), path, options);
}

Loop Loop::from_source(std::string_view text, const LoopOptions& options) {
  return detail::make_loop(std::string{text}, "source", options);
}

std::string Loop::explain() const { return loops::explain(state_->first_plan()); }

}  // namespace kernwerk
