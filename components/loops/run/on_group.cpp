// A call on a group. Arrays and variables stay on the host, and each kernel is one job.

#include <algorithm>
#include <chrono>
#include <cstring>

#include "group/chunk_memory.hpp"
#include "loops/print/folding.hpp"
#include "loops/run/footprint.hpp"
#include "support/arithmetic.hpp"

namespace kernwerk {
namespace loops {
namespace {

using group::ChunkMemory;

Region place_footprint(ChunkMemory& memory, std::span<std::byte> array, const detail::ElementType& element,
                       const Footprint& footprint) {
  if (footprint.touched.size() == 0) return {.element = element};
  const auto bytes_of = [&](const auto& elements) {
    if (elements.size() == 0) return std::span<std::byte>{};
    return array.subspan(elements.first * element.size, elements.size() * element.size);
  };
  return memory.place(
      {array, element, bytes_of(footprint.touched), bytes_of(footprint.written), !footprint.is_overwritten});
}

class GroupCall : public Call {
 public:
  GroupCall(detail::LoopState& loop, const detail::GroupState& group,
            std::span<const detail::GroupArgument> given, std::span<const detail::Argument> arguments,
            const detail::LoopResult& result)
      : Call{loop, group.queues[0][0], arguments, result}, group_{group} {
    const std::vector<Object*>& parameters = loop.routine.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (!parameters[i]->type->is_pointer()) continue;
      arrays_[parameters[i]] = {static_cast<std::byte*>(given[i].host.host), given[i].host.host_bytes};
      if (plan.model.variables.at(parameters[i]).is_written && !given[i].writable &&
          given[i].host.host_bytes > 0) {
        fail(ErrorKind::invalid_argument, "{}: '{}' is written, but its array is const",
             loop.routine.signature.name, parameters[i]->name);
      }
    }
    refuse_overlaps([&](std::size_t i, std::size_t j) {
      const std::span<std::byte> a = arrays_[parameters[i]];
      const std::span<std::byte> b = arrays_[parameters[j]];
      return std::less{}(a.data(), b.data() + b.size()) && std::less{}(b.data(), a.data() + a.size());
    });
    for (const Context& context : group.contexts) report.shares.push_back({context.device()});
  }

  GroupReport report;

 private:
  /// For each part of the reductions, the bytes of its partial results.
  using HostPartials = std::vector<std::vector<std::byte>>;

  /// What a device keeps for a whole job.
  struct Replicas {
    std::mutex mutex;
    std::map<const Object*, Region> regions;
  };

  std::span<std::byte> array(const Object& object) {
    const std::lock_guard lock{mutex_};
    const auto known = arrays_.find(&object);
    if (known != arrays_.end()) return known->second;
    return arrays_[&object] = variables_.emplace_back(elements_in(object) * size_of(element_of(object)));
  }

  Footprint footprint(const Footprints& footprints, const Object& object, const Stretch& stretch) {
    return footprints.of(object, array(object).size() / size_of(element_of(object)), stretch);
  }

  Region place(ChunkMemory& memory, const Footprints& footprints, const Object& object,
               const Stretch& stretch) {
    return place_footprint(memory, array(object), element_type_of(element_of(object)),
                           footprint(footprints, object, stretch));
  }

  /// Sizes the job, and returns the arrays of which each iteration may read most.
  std::set<const Object*> measure(detail::Job& job, const Footprints& footprints, int axis) {
    std::set<const Object*> replicated;
    std::size_t split_bytes = 0;
    for (const auto& entry : footprints.accesses) {
      const Object& object = *entry.first;
      if (axis < 0 || !(object.type->is_pointer() || plan.model.variables.at(&object).is_written)) continue;
      const Footprint whole = footprint(footprints, object, {});
      const std::size_t one = footprint(footprints, object, {axis, job.items / 2, 1}).touched.size();
      const std::size_t element = size_of(element_of(object));
      if (whole.written.size() == 0 && 2 * one > whole.touched.size()) {
        replicated.insert(&object);
        job.bytes_per_device += whole.touched.size() * element;
      } else {
        split_bytes += whole.touched.size() * element;
        job.bytes_per_chunk += one * element;
      }
    }
    job.options.bytes_per_item = divide_up(split_bytes, job.items);
    return replicated;
  }

  bool start(const Task& task) override {
    const Launcher launcher{*this, task};
    const std::vector<std::size_t>& trips = launcher.trips();
    if (std::ranges::count(trips, 0U) > 0) return false;
    if (task.swept_loop && !is_reached(*task.swept_loop + 1)) return false;
    const Footprints footprints{*this, task, trips, false};
    const int axis = footprints.cut_axis();
    detail::Job job{.items = axis < 0 ? 1 : trips[static_cast<std::size_t>(axis)], .rates = &rates_[&task]};
    job.rates->resize(group_.contexts.size());
    for (std::size_t d = 0; d < trips.size(); ++d) {
      if (static_cast<int>(d) != axis)
        job.options.work_items_per_item =
            job.options.work_items_per_item * std::min<std::size_t>(trips[d], 1 << 20);
    }
    const std::set<const Object*> replicated = measure(job, footprints, axis);

    std::vector<Replicas> replicas(group_.contexts.size());
    std::map<std::size_t, HostPartials> partials;
    bool sets_flag = false;
    job.work = [&](const Chunk& chunk, std::size_t) {
      const Stretch stretch{axis, chunk.first, chunk.count};
      ChunkMemory memory{chunk.queue};
      const auto region_of = [&](const Object& object) {
        if (!replicated.contains(&object)) return place(memory, footprints, object, stretch);
        Replicas& own = replicas[chunk.member];
        const std::lock_guard lock{own.mutex};
        if (!own.regions.contains(&object)) own.regions[&object] = place(memory, footprints, object, {});
        return own.regions[&object];
      };
      const Launcher::Started started = launcher.start(chunk.queue, region_of, stretch);
      std::unique_lock lock{mutex_};
      sets_flag = started.sets_flag;
      for (const Region& values : started.partials.values)
        memory.bring_back(values, partials[chunk.first].emplace_back(values.bytes));
      lock.unlock();
      return memory.complete(started.event);
    };
    add_to_report(detail::deal(group_, job));
    if (!task.reductions.empty()) finish(launcher, task, partials);
    return sets_flag;
  }

  void finish(const Launcher& launcher, const Task& task,
              const std::map<std::size_t, HostPartials>& by_chunk) {
    const Queue& queue = group_.queues[0][0];
    ChunkMemory memory{queue};
    const std::vector<Folding::Part> parts = partial_results(plan, task);
    HostPartials all(parts.size());
    Partials partials;
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (const auto& chunk : by_chunk)
        all[i].insert(all[i].end(), chunk.second[i].begin(), chunk.second[i].end());
      const detail::ElementType element = element_type_of(parts[i].type);
      partials.count = all[i].size() / element.size;
      partials.values.push_back(place_footprint(memory, all[i], element, {{0, partials.count}}));
    }
    const Footprints footprints{*this, task, launcher.trips(), true};
    memory.complete(launcher.finish(
        queue, [&](const Object& object) { return place(memory, footprints, object, {}); }, partials));
  }

  void add_to_report(const GroupReport& job) {
    for (std::size_t i = 0; i < job.shares.size(); ++i) {
      DeviceShare& share = report.shares[i];
      const DeviceShare& more = job.shares[i];
      share.items += more.items;
      share.chunks += more.chunks;
      share.seconds += more.seconds;
      share.transfer_seconds += more.transfer_seconds;
      share.kernel_seconds += more.kernel_seconds;
      share.slowed_by_transfers |= more.slowed_by_transfers;
    }
  }

  void swap(const Object& a, const Object& b) override { std::swap(arrays_[&a], arrays_[&b]); }

  void read(const Object& variable, void* value) override {
    const std::span<std::byte> bytes = array(variable);
    std::memcpy(value, bytes.data(), bytes.size());
  }

  const detail::GroupState& group_;
  std::mutex mutex_;
  std::map<const Object*, std::span<std::byte>> arrays_;
  std::deque<std::vector<std::byte>> variables_;
  std::map<const Task*, std::vector<double>> rates_;
};

}  // namespace
}  // namespace loops

GroupReport detail::run(LoopState& loop, const DeviceGroup& group, std::span<const GroupArgument> arguments,
                        const LoopResult& result) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<Region> stand_ins(arguments.size());
  std::vector<Argument> typed(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].plain.kind == Argument::Kind::buffer) {
      fail(ErrorKind::invalid_argument, "{}, argument {}: a group takes host arrays, not buffers",
           loop.routine.signature.name, i + 1);
    }
    stand_ins[i] = {.bytes = arguments[i].host.host_bytes, .element = arguments[i].host.element};
    typed[i] = arguments[i].kind == GroupArgument::Kind::plain ? arguments[i].plain : argument(stand_ins[i]);
  }
  const GroupState& state = Access::state(group);
  const std::lock_guard lock{state.one_job};
  loops::GroupCall call{loop, state, arguments, typed, result};
  call.execute();
  call.report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return call.report;
}

}  // namespace kernwerk
