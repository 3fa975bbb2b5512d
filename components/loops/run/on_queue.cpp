// A call on one device.

#include "loops/run/launcher.hpp"
#include "runtime/library.hpp"

namespace kernwerk {
namespace loops {
namespace {

class QueueCall : public Call {
 public:
  QueueCall(detail::LoopState& loop, const Queue& queue, std::span<const detail::Argument> arguments,
            const detail::LoopResult& result)
      : Call{loop, queue, arguments, result}, queue_{queue} {
    const std::vector<Object*>& parameters = loop.routine.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (!parameters[i]->type->is_pointer()) continue;
      const bool is_null = arguments[i].kind == detail::Argument::Kind::null;
      regions_[parameters[i]] = is_null ? Region{.element = loop.routine.signature.parameters[i].element}
                                        : *static_cast<const Region*>(arguments[i].object);
    }
    refuse_overlaps([&](std::size_t i, std::size_t j) {
      return overlap(regions_[parameters[i]], regions_[parameters[j]]);
    });
  }

 private:
  const Region& region(const Object& object) {
    const auto known = regions_.find(&object);
    if (known != regions_.end()) return known->second;
    return regions_[&object] =
               detail::temporary(queue_, element_type_of(element_of(object)), elements_in(object));
  }

  bool start(const Task& task) override {
    const Launcher launcher{*this, task};
    const Launcher::Memory memory = [this](const Object& object) { return region(object); };
    const Launcher::Started started = launcher.start(queue_, memory);
    if (!started.partials.values.empty()) launcher.finish(queue_, memory, started.partials);
    if (verdict->checked.contains(&task)) queue_.finish();
    return started.sets_flag;
  }

  void swap(const Object& a, const Object& b) override { std::swap(regions_[&a], regions_[&b]); }

  void read(const Object& variable, void* value) override {
    const Region& from = region(variable);
    detail::transfer(queue_, detail::place(from),
                     {.host = value, .host_bytes = from.bytes, .element = from.element}, {}, true);
  }

  const Queue& queue_;
  std::map<const Object*, Region> regions_;
};

}  // namespace
}  // namespace loops

Event detail::run(LoopState& loop, const Queue& queue, const CommandOptions& options,
                  std::span<const Argument> arguments, const LoopResult& result) {
  return as_one_command(queue, options.after, [&](const Queue& part) {
    loops::QueueCall{loop, part, arguments, result}.execute();
  });
}

}  // namespace kernwerk
