#include "runtime/queue/step_list.hpp"

#include <deque>

namespace kernwerk::detail {

void StepList::launch(const backend::Launch& launch) {
  struct Saved {
    backend::Launch launch;
    std::vector<backend::LaunchArgument> arguments;
    std::deque<std::string> values;
  };
  const auto saved =
      std::make_shared<Saved>(Saved{launch, {launch.arguments.begin(), launch.arguments.end()}});
  for (backend::LaunchArgument& argument : saved->arguments) {
    if (!argument.large_value) continue;
    argument.large_value =
        saved->values.emplace_back(static_cast<const char*>(argument.large_value), argument.bytes).data();
  }
  saved->launch.arguments = saved->arguments;
  add([saved](Stream& stream) { stream.launch(saved->launch); });
}

void StepList::copy(const backend::Copy& copy) {
  add([copy](Stream& stream) { stream.copy(copy); });
}

void StepList::fill(const backend::Memory& memory, std::size_t offset, std::size_t bytes,
                    std::uint32_t pattern, std::size_t width) {
  add([&memory, offset, bytes, pattern, width](Stream& stream) {
    stream.fill(memory, offset, bytes, pattern, width);
  });
}

void StepList::call(const std::function<void()>* function) {
  add([function](Stream& stream) { stream.call(function); });
}

void StepList::wait(const std::shared_ptr<const backend::Fence>& fence) {
  add([fence](Stream& stream) { stream.wait(fence); });
}

void StepList::replay(const backend::Graph& graph) {
  add([&graph](Stream& stream) { stream.replay(graph); });
}

std::vector<StepList::Step> StepList::close() {
  closed_ = true;
  return std::move(steps_);
}

void StepList::refuse_wait() {
  fail(ErrorKind::invalid_argument, "recorded commands cannot be waited for: they run only when replayed");
}

void StepList::add(Step step) {
  if (closed_) fail(ErrorKind::invalid_argument, "this queue's recording has ended");
  steps_.push_back(std::move(step));
}

}  // namespace kernwerk::detail
