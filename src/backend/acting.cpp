#include "backend/acting.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "lang/print/division.hpp"
#include "support/files.hpp"

namespace kernwerk::backend {
namespace {

enum class SubGroups { none, plain, shuffles };

struct Role {
  std::string_view name;
  DeviceKind kind;
  int compute_capability;  ///< 0 unless it is NVIDIA's.
  std::size_t local_kib;
  std::size_t group;         ///< The device's limit,
  std::size_t kernel_group;  ///< and each kernel's own.
  std::size_t allocation_mib;
  bool fp64;
  bool atomics64;
  bool rounds_division;
  SubGroups sub_groups = SubGroups::none;
};

constexpr auto integrated = DeviceKind::integrated_gpu, discrete = DeviceKind::discrete_gpu;

// Where the members of a family differ, a row leans to the lesser ones. "least" is no product: it lacks all
// that any of them lacks, and has the groups of Mesa's rusticl 22.3.
// clang-format off
constexpr Role roles[] = {
    // name       kind        sm  local  group kernel allocation fp64   atomics rounds  sub-groups
    {"least",     integrated, 0,  16,    256,  32,    128,       false, false,  false},
    {"mali",      integrated, 0,  32,    384,  128,   256,       false, false,  false},
    {"adreno",    integrated, 0,  32,    1024, 256,   256,       false, false,  false},
    {"intel-gpu", integrated, 0,  64,    256,  256,   1024,      false, true,   true,   SubGroups::shuffles},
    {"amd-gpu",   discrete,   0,  64,    256,  256,   2048,      true,  true,   true,   SubGroups::plain},
    {"sm_61",     discrete,   61, 48,    1024, 1024,  4096,      true,  true,   true},
    {"sm_70",     discrete,   70, 96,    1024, 1024,  16384,     true,  true,   true},
    {"sm_75",     discrete,   75, 64,    1024, 1024,  8192,      true,  true,   true},
    {"sm_80",     discrete,   80, 163,   1024, 1024,  40960,     true,  true,   true},
    {"sm_86",     discrete,   86, 99,    1024, 1024,  12288,     true,  true,   true},
    {"sm_89",     discrete,   89, 99,    1024, 1024,  16384,     true,  true,   true},
};
// clang-format on

const Role* find_role(const std::string& name) {
  if (name.empty()) return nullptr;
  std::vector<std::string_view> names;
  for (const Role& role : roles) {
    if (role.name == name) return &role;
    names.push_back(role.name);
  }
  fail(ErrorKind::invalid_argument, "KERNWERK_ACT_AS is '{}', which is none of {}", name,
       fmt::format("{}", fmt::join(names, ", ")));
}

/// Null if devices act as themselves.
const Role* acted_role() {
  static const Role* const role = find_role(environment("KERNWERK_ACT_AS"));
  return role;
}

void lower(std::size_t& limit, std::size_t to) { limit = std::min(limit, to); }

/// A card that is older than the role keeps its own tuning rows.
std::string acted_architecture(const std::string& real, const Role& role) {
  if (role.compute_capability == 0) return "";
  const bool is_older = real.starts_with("sm_") && std::stoi(real.substr(3)) < role.compute_capability;
  return is_older ? real : std::string{role.name};
}

}  // namespace

void lower_to_acted_device(Device& device) {
  device.real_kind = device.kind;
  const Role* role = acted_role();
  if (!role) return;
  // A user's tuning rows go by the name, so those of the real device are neither read nor replaced.
  device.name += fmt::format(" as {}", role->name);
  device.kind = role->kind;

  DeviceProperties& has = device.properties;
  has.architecture = acted_architecture(has.architecture, *role);
  has.float_vector_width = 1;
  has.shares_host_memory &= role->kind == integrated;
  has.cuda_kernels &= role->compute_capability != 0;
  has.fp64 &= role->fp64;
  lower(has.local_memory_bytes, role->local_kib << 10);
  // Under OpenCL, NVIDIA's cards give a group no more.
  if (role->compute_capability != 0 && !has.cuda_kernels) lower(has.local_memory_bytes, 48 << 10);
  lower(has.constant_memory_bytes, 64 << 10);
  lower(has.max_allocation_bytes, role->allocation_mib << 20);
  lower(has.max_group_size, role->group);
  for (std::size_t& extent : has.max_group_extent) lower(extent, role->group);

  Capabilities& can = device.capabilities;
  can.rounds_division_correctly &= role->rounds_division;
  can.accurate_native_sine &= role->compute_capability != 0;
  can.sub_groups &= role->sub_groups != SubGroups::none;
  can.delays_arithmetic |= role->name == "amd-gpu";
  can.group_clusters = can.warpgroup_products = false;
  if (role->compute_capability == 0) lower(can.dependable_group_size, Capabilities{}.dependable_group_size);
}

int acted_compute_capability(int real) {
  return acted_role() ? std::min(real, acted_role()->compute_capability) : real;
}

bool acted_device_lacks(std::string_view extension) {
  const Role* role = acted_role();
  return role && ((!role->fp64 && extension.ends_with("_fp64")) ||
                  (!role->atomics64 && extension.starts_with("cl_khr_int64_")) ||
                  (role->sub_groups == SubGroups::plain && extension.starts_with("cl_khr_subgroup_")));
}

void check_acted_options(const Device& device, std::string_view options) {
  constexpr std::string_view option = lang::correct_rounding_option;
  const Role* role = acted_role();
  if (role && !role->rounds_division && options.find(option) != std::string_view::npos)
    fail(ErrorKind::build, "{} does not take the build option {}", device.name, option);
}

void lower_to_acted_device(const Device& device, std::string_view name, Function& kernel) {
  const Role* role = acted_role();
  if (!role) return;
  lower(kernel.max_group_size, role->kernel_group);
  if (kernel.static_local_bytes > device.properties.local_memory_bytes) {
    fail(ErrorKind::build, "kernel '{}' has {} bytes of local memory, but {} has {}", name,
         kernel.static_local_bytes, device.name, device.properties.local_memory_bytes);
  }
}

}  // namespace kernwerk::backend
