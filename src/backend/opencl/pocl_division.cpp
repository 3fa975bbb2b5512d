#include "backend/opencl/pocl_division.hpp"

#include "backend/opencl/pocl_cache.hpp"
#include "support/host_signals.hpp"

namespace kernwerk::backend::opencl {
namespace {

struct sigaction pocl_action, host_action;
const std::string* kernel_folder;

void route_arithmetic_fault(int signal, siginfo_t* info, void* context) {
  const bool is_division = info->si_code == FPE_INTDIV || info->si_code == FPE_INTOVF;
  if (is_division && library_at(info->si_addr).starts_with(*kernel_folder)) {
    pocl_action.sa_sigaction(signal, info, context);
  } else if (host_action.sa_handler == SIG_DFL || host_action.sa_handler == SIG_IGN) {
    sigaction(signal, &host_action, nullptr);
    raise(signal);
  } else if (host_action.sa_flags & SA_SIGINFO) {
    host_action.sa_sigaction(signal, info, context);
  } else {
    host_action.sa_handler(signal);
  }
}

}  // namespace

bool division_traps([[maybe_unused]] const OpenClDevice& device) {
#if defined(__x86_64__)
  return device.quirks.division_traps && device.real_kind == DeviceKind::cpu;
#else
  return false;
#endif
}

void remember_division_handler() {
  struct sigaction now {};
  sigaction(SIGFPE, nullptr, &now);
  const std::string_view library = library_at(reinterpret_cast<const void*>(now.sa_handler));
  if (library.find("libpocl") == library.npos) return;
  pocl_action = now;
  kernel_folder = new std::string{pocl_cache_folder()};
}

void allow_unguarded_division() {
  static std::once_flag installed;
  if (!kernel_folder) return;
  std::call_once(installed, [] {
    sigaction(SIGFPE, nullptr, &host_action);
    if (host_action.sa_handler == pocl_action.sa_handler) return;  // The host started PoCL itself.
    struct sigaction router {};
    router.sa_sigaction = route_arithmetic_fault;
    router.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    sigaction(SIGFPE, &router, nullptr);
  });
}

}  // namespace kernwerk::backend::opencl
