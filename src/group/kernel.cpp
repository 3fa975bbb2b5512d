// Runs one range of one kernel over a group.

#include <algorithm>
#include <future>

#include "group/array_argument.hpp"
#include "group/slice_checks.hpp"
#include "runtime/queue/arguments.hpp"
#include "runtime/queue/geometry.hpp"
#include "support/fork.hpp"

namespace kernwerk {
namespace detail {

struct GroupKernelState {
  std::shared_ptr<const GroupState> group;
  std::function<Program(const Context&, const ProgramOptions&)> build;
  std::string name;
  ProgramOptions options;

  std::vector<Kernel> kernels;
  std::map<std::string, std::string> range_defines;  ///< Those that `kernels` were built with.
  bool sees_range = false;

  std::vector<double> rates;
  std::size_t rated_slice = 0;  ///< Work-items in a slice when the rates were taken.
};

namespace {

using backend::Launch;
using group::ArrayArgument;
using group::ChunkMemory;
using group::ReusedBlock;

/// A chunk is a launch of its own, so the functions that tell of the whole range are replaced by its values.
std::map<std::string, std::string> defines_for(const Launch& whole) {
  // A shuffle evaluates the dimension once.
  const auto table = [&](int outside, const std::function<std::string(std::size_t)>& entry) {
    return fmt::format("((size_t)shuffle((ulong4)({}, {}, {}, {}), (ulong2)min((uint)(d), 3U)).x)", entry(0),
                       entry(1), entry(2), outside);
  };
  const auto size = [&](std::size_t d) { return fmt::format("{}UL", whole.size[d]); };
  const auto offset = [&](std::size_t d) { return fmt::format("{}UL", whole.offset[d]); };
  const auto groups = [&](std::size_t d) { return fmt::format("{}UL", whole.size[d] / whole.group[d]); };
  const auto group_id = [&](std::size_t d) {
    return fmt::format("(get_global_id({}) - {}UL) / {}UL", d, whole.offset[d], whole.group[d]);
  };
  return {{"get_global_size(d)", table(1, size)},
          {"get_global_offset(d)", table(0, offset)},
          {"get_num_groups(d)", table(1, groups)},
          {"get_group_id(d)", table(0, group_id)}};
}

const backend::Function& function_of(const Kernel& kernel) { return *Access::state(kernel).function; }

[[noreturn]] void refuse_language(std::string_view kernel) {
  fail(
      ErrorKind::unsupported,
      "kernel '{}': a group cuts only the ranges of OpenCL C that `kernwerk translate` can read; deal() runs "
      "any kernel",
      kernel);
}

std::vector<Kernel> build_all(const GroupKernelState& state,
                              const std::map<std::string, std::string>& defines) {
  ProgramOptions options = state.options;
  if (options.language != Language::automatic && options.language != Language::opencl_c)
    refuse_language(state.name);
  options.language = Language::opencl_c;
  options.defines.insert(defines.begin(), defines.end());
  std::vector<std::future<Kernel>> builds;
  for (const Context& context : state.group->contexts) {
    builds.push_back(std::async(std::launch::async, [&] {
      const auto build = [&](const ProgramOptions& all) { return state.build(context, all); };
      return group::build_with_slice_checks(options, build).kernel(state.name);
    }));
  }
  std::vector<Kernel> kernels;
  for (std::future<Kernel>& build : builds) {
    if (function_of(kernels.emplace_back(build.get())).dialect != backend::Dialect::opencl_c)
      refuse_language(state.name);
  }
  return kernels;
}

GroupKernel make_kernel(GroupKernelState described) {
  const auto state = std::make_shared<GroupKernelState>(std::move(described));
  // A range whose every number is this one shows whether the kernel asks for any.
  constexpr std::size_t telltale = 1357924680;
  constexpr backend::Triple all{telltale, telltale, telltale};
  state->kernels = build_all(*state, defines_for({.size = all, .offset = all}));
  for (const Kernel& kernel : state->kernels) {
    state->sees_range |=
        function_of(kernel).translation->text.find(std::to_string(telltale)) != std::string::npos;
  }
  return Access::make<GroupKernel>(state);
}

/// The range as one launch would run it. It throws unless every device can.
Launch whole_launch(const GroupKernelState& state, const RangeState& range) {
  const lang::KernelSignature& signature = function_of(state.kernels.front()).signature;
  const bool grouped = range.grouped || signature.required_group;
  if (!grouped && (signature.uses_groups || range.round_up)) {
    fail(ErrorKind::invalid_argument,
         "kernel '{}': give the range a group(), so that all devices use the same", state.name);
  }
  Launch whole;
  for (const Kernel& kernel : state.kernels) {
    whole = {.function = &function_of(kernel)};
    set_geometry(whole, range, *Access::state(kernel).open_device);
  }
  if (!grouped) whole.group = {1, 1, 1};
  return whole;
}

class KernelJob {
 public:
  KernelJob(const GroupKernelState& state, const RangeState& range, const Launch& whole,
            std::span<const GroupArgument> arguments)
      : state_{state},
        range_{range},
        whole_{whole},
        axis_{whole.dimensions - 1},
        arguments_{arguments},
        slices_(arguments.size()),
        members_(state.group->contexts.size()) {
    const backend::Function& function = function_of(state.kernels.front());
    group::check_declared_count(function, arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i].kind != GroupArgument::Kind::plain) {
        arrays_.emplace_back(arguments[i], function, i, whole.offset[axis_] + range.size[axis_]);
      } else if (const auto kind = arguments[i].plain.kind;
                 kind == Argument::Kind::buffer || kind == Argument::Kind::image) {
        fail(ErrorKind::invalid_argument, "{}: a group takes host memory, as kw::split or kw::replicated",
             describe_parameter(function, i));
      }
    }
    for (const ArrayArgument& array : arrays_) {
      for (const ArrayArgument& earlier : std::span{arrays_.data(), &array}) {
        if (!array.races_with(earlier)) continue;
        fail(ErrorKind::invalid_argument, "{}: the array overlaps that of parameter {}, and one is written",
             describe_parameter(function, array.index()), earlier.index() + 1);
      }
    }
    for (const ArrayArgument& array : arrays_) {
      slices_[array.index()] = {array.slice_bytes(), array.halo_bytes(), whole.group[axis_], axis_};
    }
  }

  Job job() {
    Job job{.items = std::ranges::count(whole_.size, 0U) > 0 ? 0 : whole_.size[axis_],
            .work = [this](const Chunk& chunk, std::size_t worker) { return run(chunk, worker); }};
    std::size_t slice_bytes = 0;
    for (const ArrayArgument& array : arrays_) {
      slice_bytes += array.slice_bytes();
      job.bytes_per_chunk += 2 * array.halo_bytes();
      job.bytes_per_device += array.is_split() ? 0 : array.bytes();
    }
    const std::size_t slice = (axis_ > 0 ? whole_.size[0] : 1) * (axis_ > 1 ? whole_.size[1] : 1);
    job.options = {whole_.group[axis_], slice_bytes, std::max<std::size_t>(slice, 1)};
    for (std::size_t member = 0; member < members_.size(); ++member) {
      const std::size_t most_slices = largest_chunk(*state_.group, member, job);
      std::vector<ReusedBlock> blocks;
      blocks.reserve(arrays_.size());
      for (const ArrayArgument& array : arrays_)
        blocks.push_back({most_slices * array.slice_bytes() + 2 * array.halo_bytes()});
      members_[member].blocks.assign(state_.group->queues[member].size(), blocks);
      members_[member].replicas.resize(arrays_.size());
    }
    return job;
  }

 private:
  /// The device memory of one member, by array.
  struct Member {
    std::mutex replicating;
    std::vector<Region> replicas;
    std::vector<std::vector<ReusedBlock>> blocks;  ///< Of each worker.
  };

  Range range_of(const Chunk& chunk) const {
    backend::Triple size = whole_.size;
    backend::Triple offset = whole_.offset;
    size[axis_] = chunk.count;
    offset[axis_] += chunk.first;
    const Extent extent = axis_ == 0   ? Extent{size[0]}
                          : axis_ == 1 ? Extent{size[0], size[1]}
                                       : Extent{size[0], size[1], size[2]};
    const Range range = Range{extent}.offset(offset[0], offset[1], offset[2]);
    return range_.grouped ? range.group(whole_.group[0], whole_.group[1], whole_.group[2]) : range;
  }

  Region place_array(std::size_t index, const Chunk& chunk, std::size_t worker, ChunkMemory& memory) {
    const ArrayArgument& array = arrays_[index];
    Member& member = members_[chunk.member];
    if (!array.is_split()) {
      const std::lock_guard lock{member.replicating};
      if (!member.replicas[index].memory) member.replicas[index] = memory.place(array.part(0, 0));
      return member.replicas[index];
    }
    std::size_t first_alias = 0;
    while (!array.is_same_split(arrays_[first_alias])) ++first_alias;
    return memory.place(array.part(whole_.offset[axis_] + chunk.first, chunk.count),
                        &member.blocks[worker][first_alias]);
  }

  ChunkSeconds run(const Chunk& chunk, std::size_t worker) {
    std::vector<Argument> bound;
    bound.reserve(arguments_.size());
    for (const GroupArgument& argument : arguments_) bound.push_back(argument.plain);
    ChunkMemory memory{chunk.queue};
    std::vector<Region> regions(arrays_.size());
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      regions[i] = place_array(i, chunk, worker, memory);
      regions[i].element = arrays_[i].host_element();  // The launch checks it against the parameter's.
      bound[arrays_[i].index()] = argument(regions[i]);
    }
    const Kernel& kernel = state_.kernels[chunk.member];
    group::add_slice_arguments(function_of(kernel).signature, slices_, bound);
    return memory.complete(launch(chunk.queue, kernel, range_of(chunk), {}, bound));
  }

  const GroupKernelState& state_;
  const RangeState& range_;
  const Launch& whole_;
  std::size_t axis_;
  std::span<const GroupArgument> arguments_;
  std::vector<lang::Slices> slices_;  ///< By parameter.
  std::vector<ArrayArgument> arrays_;
  std::vector<Member> members_;
};

}  // namespace

GroupReport run(const GroupState& group, const GroupKernel& kernel, const Range& range,
                std::span<const GroupArgument> arguments) {
  GroupKernelState& state = Access::state(kernel);
  if (state.group.get() != &group) {
    fail(ErrorKind::invalid_argument, "kernel '{}' belongs to another group", state.name);
  }
  refuse_forked_child();
  const std::lock_guard lock{group.one_job};
  const Launch whole = whole_launch(state, Access::range(range));
  KernelJob kernel_job{state, Access::range(range), whole, arguments};
  Job job = kernel_job.job();
  if (auto defines = defines_for(whole);
      state.sees_range && job.items > 0 && defines != state.range_defines) {
    state.kernels = build_all(state, defines);
    state.range_defines = std::move(defines);
  }
  if (state.rated_slice != job.options.work_items_per_item) state.rates.assign(group.contexts.size(), 0);
  state.rated_slice = job.options.work_items_per_item;
  job.rates = &state.rates;
  return deal(group, job);
}

}  // namespace detail

GroupKernel DeviceGroup::kernel_from_file(const std::filesystem::path& path, std::string_view name,
                                          const ProgramOptions& options) const {
  if (path.extension() == ".cu") detail::refuse_language(name);
  const auto build = [path](const Context& context, const ProgramOptions& all) {
    return Program::from_file(context, path, all);
  };
  return detail::make_kernel({state_, build, std::string{name}, options});
}

GroupKernel DeviceGroup::kernel_from_source(std::string_view text, std::string_view name,
                                            const ProgramOptions& options) const {
  const auto build = [text = std::string{text}](const Context& context, const ProgramOptions& all) {
    return Program::from_source(context, text, all);
  };
  return detail::make_kernel({state_, build, std::string{name}, options});
}

}  // namespace kernwerk
