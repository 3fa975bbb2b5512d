#pragma once

#include <cstddef>
#include <cstdint>

namespace kernwerk::backend {

/// The generation of instructions with which one warp multiplies matrices on tensor cores. Turing's take
/// fp16. Ampere's add bf16, double, and copies to local memory that need no registers.
enum class WarpProducts { none, turing, ampere };

/// What a device can do under its driver, beyond the public DeviceProperties. The back end fills it in. Code
/// above the back ends decides by these two structs, never by the name of a back end or a driver.
struct Capabilities {
  // Compiling

  /// False if the device's compiler is not installed.
  bool compiles = true;
  /// Programs that several threads build are compiled side by side. OpenCL compilers take one program at a
  /// time, and Oclgrind's crashes on two.
  bool compiles_in_parallel = false;
  /// Code for the device is compiled without the device: see cross_compiler.hpp.
  bool cross_compiles = false;
  /// kernwerk translates OpenCL C to CUDA C++, so no driver can refuse one of OpenCL's build options.
  bool translates_opencl_c = false;

  // Kernels

  /// The driver has -cl-fp32-correctly-rounded-divide-sqrt. Otherwise kernwerk does that option's work,
  /// slowly.
  bool rounds_division_correctly = false;
  /// native_sin and native_cos are within 2^-21 between -pi and pi.
  bool accurate_native_sine = false;
  /// The largest group to write a kernel for, if the device's limit allows it. Whether a kernel may have a
  /// larger group is known only after its build.
  std::size_t dependable_group_size = 256;
  /// A kernel is given a view alone. Otherwise it is given the whole buffer and an offset, and so all of the
  /// buffer counts against the constant memory.
  bool binds_views = false;
  /// The driver runs the sub-groups of cl_khr_subgroups in kernels of OpenCL C 1.2.
  bool sub_groups = false;
  /// A CPU's compiler puts neighbouring work-items in the lanes of a vector, but never a loop's iterations.
  bool vectorises_only_work_items = false;
  /// The compiler puts off arithmetic until its result is needed, and meanwhile holds the operands in
  /// registers.
  bool delays_arithmetic = false;
  /// Groups can form clusters, whose members reach each other's local memory.
  bool group_clusters = false;
  /// Four warps multiply matrices together on tensor cores, fed by a copy engine: see Memory::map_squares.
  bool warpgroup_products = false;
  WarpProducts warp_products = WarpProducts::none;
  /// Every card of the architecture has tensor cores that far outrun its ordinary arithmetic, in each type.
  bool fast_tensor_cores = false;

  // Transfers

  /// The driver copies ordinary host memory before it returns.
  bool pageable_copies_block = false;
  /// Stream::copy reaches the memory of the back end's other devices that have this capability.
  bool copies_to_peers = false;
  /// Stream::copy moves any layer of a 1-D image array to or from a buffer.
  bool copies_1d_layers_to_buffers = true;
  /// Stream::fill reaches this many bytes into a buffer.
  std::size_t fill_reach = SIZE_MAX;
};

}  // namespace kernwerk::backend
