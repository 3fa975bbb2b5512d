#include "group/kernel_builds.hpp"

#include <functional>
#include <future>

#include "group/bundles_of_0_1.hpp"
#include "group/slice_checks.hpp"
#include "runtime/program/bundle/loaded.hpp"

namespace kernwerk::group {

KernelBuilds::KernelBuilds(std::vector<Context> contexts, Source source, std::string name,
                           ProgramOptions options)
    : contexts_{std::move(contexts)},
      source_{std::move(source)},
      name_{std::move(name)},
      options_{std::move(options)} {
  if (options_.language != Language::automatic && options_.language != Language::opencl_c)
    refuse_language(name_);
  options_.language = Language::opencl_c;
  try {
    kernels_ = build_all({});
  } catch (const Error& error) {
    fall_back_to_placeholder(error);
    reads_whole_range_ = true;  // The placeholder hides whether it does.
  }
  for (const Kernel& kernel : kernels_) reads_whole_range_ |= function_of(kernel).signature.reads_whole_range;
}

void KernelBuilds::prepare_for(const backend::Launch& whole) {
  if (!reads_whole_range_) return;
  Defines defines = defines_for(whole);
  if (defines == range_defines_) return;
  try {
    kernels_ = build_all(defines);
    range_defines_ = std::move(defines);
  } catch (const Error& error) {
    fall_back_to_placeholder(error);
    if (!ignores_whole_range(source_.text, source_.file_name, options_)) {
      fail(
          ErrorKind::not_found,
          "kernel '{}' was bundled by kernwerk 0.1, but not for this range, and its source is absent or asks "
          "about the range: record and bundle it again",
          name_);
    }
    reads_whole_range_ = false;
  }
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
      const auto build_one = [&](const ProgramOptions& all) {
        return source_.text ? Program::from_source(context, *source_.text, all)
                            : Program::from_file(context, source_.file_name, all);
      };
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

void KernelBuilds::fall_back_to_placeholder(const Error& error) {
  if (error.kind() != ErrorKind::not_found || !bundle::in_use()) throw Error{error};
  try {
    kernels_ = build_all(defines_for({.size = placeholder_range, .offset = placeholder_range}));
  } catch (const Error&) {
    throw Error{error};
  }
  range_defines_.clear();
}

void refuse_language(std::string_view kernel) {
  fail(
      ErrorKind::unsupported,
      "kernel '{}': a group cuts only the ranges of OpenCL C that `kernwerk translate` can read; deal() runs "
      "any kernel",
      kernel);
}

}  // namespace kernwerk::group
