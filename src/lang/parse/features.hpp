#pragma once

#include "lang/tree.hpp"

namespace kernwerk::lang {

/// What a program may use that not every device has.
struct DeviceFeatures {
  /// The extensions of `cuda_extensions` that the device lacks.
  std::vector<std::string_view> missing_extensions;
  bool has_images = true;

  bool has_doubles() const;
  /// Each throws MissingFeature if the type or the call needs what the device lacks.
  void check_type(Type type, std::string_view name, Location where) const;
  /// It also enables the extension that the call needs, which a driver may insist on.
  void check_call(Unit& unit, const Expr& call) const;
};

/// The front end has no arithmetic on `half`, which only a driver with cl_khr_fp16 has.
[[noreturn]] void refuse_half_arithmetic(Location where);

/// The extensions that the front end reads, all of which a CUDA device has; separated by spaces.
inline constexpr std::string_view cuda_extensions =
    "cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_3d_image_writes cl_khr_global_int32_base_atomics "
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
    "cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics "
    "cl_khr_subgroups cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative";

}  // namespace kernwerk::lang
