#include "backend/opencl/function.hpp"

#include "backend/acting.hpp"

namespace kernwerk::backend::opencl {

OpenClFunction::OpenClFunction(std::shared_ptr<OpenClContext> context, cl_program program,
                               const std::string& name)
    : context_{std::move(context)},
      handle_{create("load a kernel", api().clCreateKernel, program, name.c_str())} {
  cl_device_id device = context_->device->handle;
  max_group_size =
      query<std::size_t>(api().clGetKernelWorkGroupInfo, handle(), device, CL_KERNEL_WORK_GROUP_SIZE);
  static_local_bytes =
      query<cl_ulong>(api().clGetKernelWorkGroupInfo, handle(), device, CL_KERNEL_LOCAL_MEM_SIZE);
  lower_to_acted_device(*context_->device, name, *this);
}

void OpenClFunction::set(cl_uint index, std::size_t bytes, const void* value) const {
  const cl_int code = api().clSetKernelArg(handle(), index, bytes, value);
  if (code != CL_SUCCESS)
    throw_error(code, fmt::format("set argument {} of kernel '{}'", index + 1, signature.name));
}

void OpenClFunction::set_arguments(const Launch& launch) const {
  using enum LaunchArgument::Kind;
  cl_uint index = 0;
  const auto set_handle = [&](const void* handle) { set(index++, sizeof handle, &handle); };
  for (const LaunchArgument& argument : launch.arguments) {
    if (argument.kind == memory) {
      set_handle(handle_of(argument.memory));
    } else if (argument.kind == image) {
      set_handle(handle_of(argument.image));
    } else if (argument.kind == sampler) {
      set_handle(context_->sampler(argument.word));
    } else if (argument.kind == local) {
      set(index++, std::max<std::size_t>(argument.bytes, 1), nullptr);
    } else {
      set(index++, argument.bytes, argument.value());
    }
  }
  if (!translation) return;

  const auto add = [&](cl_ulong word) {
    const std::size_t slot = index++ - launch.arguments.size();
    if (slot < added_.size() && added_[slot] == word) return;
    set(index - 1, sizeof word, &word);
    added_.resize(std::max(added_.size(), slot + 1));
    added_[slot] = word;
  };
  for (const LaunchArgument& argument : launch.arguments) {
    if (argument.kind == memory) add(argument.word);
  }
  if (!signature.uses_groups) {
    for (const std::size_t size : launch.size) add(size);
  }
  if (!checks_bounds) return;
  for (const LaunchArgument& argument : launch.arguments) {
    if (argument.kind == memory || argument.kind == local) add(argument.bytes);
  }
  set_handle(handle_of(launch.check_report));
}

void OpenClFunction::launch(const Launch& launch, cl_command_queue queue, cl_event* event) const {
  Triple padded{};
  for (std::size_t d = 0; d < 3; ++d) padded[d] = launch.group_count(d) * launch.group[d];
  const std::size_t* offset = launch.offset == Triple{} ? nullptr : launch.offset.data();

  const std::lock_guard lock{mutex_};
  set_arguments(launch);
  const bool is_watched = context_->launch_watch && watched_ != LaunchWatch::shape_of(launch);
  cl_event own = nullptr;
  if (is_watched && !event) event = &own;
  const cl_int code =
      api().clEnqueueNDRangeKernel(queue, handle(), static_cast<cl_uint>(launch.dimensions), offset,
                                   padded.data(), launch.group.data(), 0, nullptr, event);
  if (code != CL_SUCCESS) throw_error(code, fmt::format("launch kernel '{}'", signature.name));
  if (!is_watched) return;
  if (!own) api().clRetainEvent(*event);
  context_->launch_watch->add(OwnedEvent{*event}, signature.name);
  watched_ = LaunchWatch::shape_of(launch);
}

}  // namespace kernwerk::backend::opencl
