// Cards of one architecture differ in their tensor cores. A GeForce's are slower at sums in float than a data
// centre card's, which can make the split lose, and a GTX 1660 has none. So such a card is measured, once.

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <tuple>

#include "algo/gemm/launch.hpp"
#include "runtime/program/bundle/loaded.hpp"
#include "support/kernel_cache.hpp"

namespace kernwerk::gemm_parts {
namespace {

/// Plain arithmetic needs no workspace and serves all data at once, so it wins a close race.
constexpr double least_gain = 1.1;

detail::ElementType element_for(Type type) {
  if (type == Type::f16) return detail::element_type<Half>;
  if (type == Type::bf16) return detail::element_type<BFloat16>;
  return type == Type::f64 ? detail::element_type<double> : detail::element_type<float>;
}

MatrixView trial_matrix(const Queue& queue, Type type, std::size_t rows, std::size_t columns) {
  const detail::Region memory = detail::temporary(queue, element_for(type), rows * columns);
  // These bytes make an ordinary number of each type.
  queue.fill(Buffer<std::byte>{memory.as(detail::element_type<std::byte>)}, std::byte{0x3c});
  return MatrixView::of(memory, rows, columns, {});
}

bool wins_trial(const Context& context, Type type, const Plan& on_tensor_cores) {
  // The caller's queue may be busy, or being recorded.
  const Queue queue{context};
  const std::size_t edge = context.device().properties().compute_units < 16 ? 1024 : 2048;
  const std::size_t k = is_double(type) ? 128 : 1024;
  const Problem problem = Problem::of(trial_matrix(queue, type, edge, k), trial_matrix(queue, type, k, edge),
                                      trial_matrix(queue, is_half(type) ? Type::f32 : type, edge, edge),
                                      {.arithmetic = Arithmetic::plain});
  const Plan plain = choose_plan(context.device(), problem);
  const auto time_of = [&](const Plan& plan) {
    queue.finish();
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < 2; ++call) multiply(queue, problem, {&plan});
    queue.finish();
    return std::chrono::steady_clock::now() - start;
  };
  // The best turn of each counts, as compiling, a clock that is still rising and other work only add time.
  auto plain_time = time_of(plain), tensor_time = time_of(on_tensor_cores);
  for (int turn = 0; turn < 5; ++turn) {
    plain_time = std::min(plain_time, time_of(plain));
    tensor_time = std::min(tensor_time, time_of(on_tensor_cores));
  }
  return plain_time > least_gain * tensor_time;
}

bool stored_or_measured(const Context& context, Type type) {
  const Device& device = context.device();
  const Variant variant = tensor_variant(device, type);
  const Plan plan{variant, tuned(device, space_of(variant, type))};
  const KernelCache cache = KernelCache::standard();
  const KernelCache::Strings key{"tensor cores pay", device.name(), device.properties().driver_version,
                                 std::string{type_names[static_cast<std::size_t>(type)]},
                                 parameter_text(*plan.parameters)};
  if (const KernelCache::Strings entry = cache.load(key); !entry.empty()) return entry[0] == "yes";
  const bool wins = wins_trial(context, type, plan);
  cache.store(key, {wins ? "yes" : "no"});
  return wins;
}

/// A bundle has only the kernels of the run that was recorded, and so must get that run's answer. The run
/// leaves it there by building a kernel that does nothing.
bool decide(const Context& context, Type type, bool from_bundle) {
  try {
    if (!from_bundle && !stored_or_measured(context, type)) return false;
    product_kernel(context, "mark.cl", "tensor_cores_pay", type, {});
    return true;
  } catch (const Error& error) {
    if (error.kind() != (from_bundle ? ErrorKind::not_found : ErrorKind::out_of_memory)) throw;
    return false;
  }
}

}  // namespace

bool tensor_cores_pay(const Context& context, Type type) {
  if (capabilities_of(context.device()).fast_tensor_cores) return true;
  static std::mutex mutex;
  static auto& answers = *new std::map<std::tuple<std::string, Type, bool>, bool>;
  const bool from_bundle = bundle::in_use();
  const std::tuple key{context.device().id(), type, from_bundle};
  const std::lock_guard lock{mutex};
  auto found = answers.find(key);
  if (found == answers.end()) found = answers.emplace(key, decide(context, type, from_bundle)).first;
  return found->second;
}

}  // namespace kernwerk::gemm_parts
