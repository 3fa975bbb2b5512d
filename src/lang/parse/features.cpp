#include "lang/parse/features.hpp"

#include <algorithm>

#include "lang/portability.hpp"

namespace kernwerk::lang {
namespace {

struct Need {
  std::string_view extension;
  std::string_view meaning;
};

[[noreturn]] void fail_to_find(std::string_view feature, std::string_view name, Location where) {
  throw MissingFeature{fmt::format("{}:{}:{}: error: '{}' needs {}, which the device lacks", *where.file,
                                   where.line, where.column, name, feature)};
}

std::optional<Need> need_of(const Expr& call) {
  const std::string_view name = call.text;
  if (name.starts_with("atom_") && size_of(call.type) == 8) {
    const bool is_extended = is_one_of(name, "atom_min atom_max atom_and atom_or atom_xor");
    return Need{is_extended ? "cl_khr_int64_extended_atomics" : "cl_khr_int64_base_atomics",
                "64-bit atomics"};
  }
  if (name.starts_with("write_image") && call.operand().type->image == ImageKind::d3)
    return Need{"cl_khr_3d_image_writes", "writes to 3-D images"};
  if (name.find("sub_group") == std::string_view::npos) return {};
  if (!name.starts_with("sub_group_shuffle")) return Need{"cl_khr_subgroups", "sub-groups"};
  const bool is_relative = name.ends_with("_up") || name.ends_with("_down");
  return Need{is_relative ? "cl_khr_subgroup_shuffle_relative" : "cl_khr_subgroup_shuffle",
              "shuffles in sub-groups"};
}

}  // namespace

bool DeviceFeatures::has_doubles() const {
  return std::ranges::count(missing_extensions, "cl_khr_fp64") == 0;
}

void DeviceFeatures::check_type(Type type, std::string_view name, Location where) const {
  if (type->scalar == Scalar::f64 && !has_doubles())
    fail_to_find("double precision (cl_khr_fp64)", name, where);
  if (type->is_image() && !has_images) fail_to_find("support for images", name, where);
}

void DeviceFeatures::check_call(Unit& unit, const Expr& call) const {
  check_type(call.type, call.text, call.where);
  const std::optional<Need> need = need_of(call);
  if (!need) return;
  if (std::ranges::count(missing_extensions, need->extension) > 0)
    fail_to_find(fmt::format("{} ({})", need->meaning, need->extension), call.text, call.where);
  // Sub-groups may be another extension's, and no driver asks for their pragma.
  if (need->extension.starts_with("cl_khr_subgroup")) return;
  const std::string pragma = fmt::format("OPENCL EXTENSION {} : enable", need->extension);
  if (std::ranges::count(unit.extension_pragmas, pragma) == 0)
    unit.extension_pragmas.push_back(unit.pool.keep(pragma));
}

void refuse_half_arithmetic(Location where) {
  fail_at(where,
          "half is a storage format: use vload_half and vstore_half. Arithmetic on it needs an OpenCL device "
          "that has cl_khr_fp16, and the pragma that enables it");
}

}  // namespace kernwerk::lang
