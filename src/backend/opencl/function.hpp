#pragma once

#include "backend/opencl/context.hpp"
#include "backend/opencl/launch_order.hpp"

namespace kernwerk::backend::opencl {

class OpenClFunction final : public Function {
 public:
  OpenClFunction(std::shared_ptr<OpenClContext> context, cl_program program, const std::string& name);

  cl_kernel handle() const { return handle_.get(); }
  void launch(const Launch& launch, cl_command_queue queue, cl_event* event) const;

  LaunchOrder* launch_order = nullptr;  ///< Null unless the driver needs one.

 private:
  void set(cl_uint index, std::size_t bytes, const void* value) const;
  void set_arguments(const Launch& launch) const;

  std::shared_ptr<OpenClContext> context_;
  OwnedKernel handle_;
  mutable std::mutex mutex_;  // A cl_kernel holds its arguments.
  /// The added parameters seldom change, so each is set only when it does.
  mutable std::vector<cl_ulong> added_;
  mutable std::optional<LaunchWatch::Shape> watched_;  ///< Of the last launch.
};

/// Asks the driver, for a program that the front end could not read. `probe` builds the program with more
/// text.
lang::KernelSignature read_signature(const OpenClContext& context, cl_kernel kernel,
                                     const std::function<OwnedProgram(const std::string&)>& probe);

}  // namespace kernwerk::backend::opencl
