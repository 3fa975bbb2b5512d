#include "group/kernel_builds.hpp"

#include <future>

#include "group/slice_checks.hpp"
#include "runtime/program/bundle/loaded.hpp"

namespace kernwerk::group {

KernelBuilds::KernelBuilds(std::vector<Context> contexts, Builder builder, std::string name,
                           ProgramOptions options)
    : contexts_{std::move(contexts)},
      builder_{std::move(builder)},
      name_{std::move(name)},
      options_{std::move(options)} {
  if (options_.language != Language::automatic && options_.language != Language::opencl_c)
    refuse_language(name_);
  options_.language = Language::opencl_c;
  build({});
  for (const Kernel& kernel : kernels_) reads_whole_range_ |= function_of(kernel).signature.reads_whole_range;
}

void KernelBuilds::prepare_for(const backend::Launch& whole) {
  if (!reads_whole_range_) return;
  if (Defines defines = defines_for(whole); defines != range_defines_) build(std::move(defines));
}

KernelBuilds::Defines KernelBuilds::defines_for(const backend::Launch& whole) {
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

std::vector<Kernel> KernelBuilds::build_all(const Defines& range_defines) const {
  ProgramOptions options = options_;
  options.defines.insert(range_defines.begin(), range_defines.end());
  std::vector<std::future<Kernel>> futures;
  futures.reserve(contexts_.size());
  for (const Context& context : contexts_) {
    futures.push_back(std::async(std::launch::async, [&] {
      const auto build_one = [&](const ProgramOptions& all) { return builder_(context, all); };
      return build_with_slice_checks(options, build_one).kernel(name_);
    }));
  }
  std::vector<Kernel> kernels;
  for (std::future<Kernel>& future : futures) {
    if (function_of(kernels.emplace_back(future.get())).dialect != backend::Dialect::opencl_c)
      refuse_language(name_);
  }
  return kernels;
}

void KernelBuilds::build(Defines range_defines) {
  try {
    kernels_ = build_all(range_defines);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found || !bundle::in_use()) throw;
    // Release 0.1 recorded each kernel of a group under this range, and under the real one only if it had to.
    constexpr backend::Triple range_of_0_1{1357924680, 1357924680, 1357924680};
    try {
      kernels_ = build_all(defines_for({.size = range_of_0_1, .offset = range_of_0_1}));
    } catch (const Error&) {
      throw Error{error};
    }
    reads_whole_range_ = true;  // The defines hide whether it does.
  }
  range_defines_ = std::move(range_defines);
}

void refuse_language(std::string_view kernel) {
  fail(
      ErrorKind::unsupported,
      "kernel '{}': a group cuts only the ranges of OpenCL C that `kernwerk translate` can read; deal() runs "
      "any kernel",
      kernel);
}

}  // namespace kernwerk::group
