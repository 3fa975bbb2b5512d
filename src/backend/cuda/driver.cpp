#include "backend/cuda/driver.hpp"

#include "support/fork.hpp"

namespace kernwerk::backend::cuda {
namespace {

ErrorKind kind_of(Result code) {
  constexpr Result no_binary_for_gpu = 209, illegal_address = 700, out_of_resources = 701, timeout = 702,
                   assertion = 710, stack_error = 714, launch_failed = 719, not_supported = 801;
  if (code == result::out_of_memory) return ErrorKind::out_of_memory;
  if (code == illegal_address || code == timeout || code == assertion) return ErrorKind::fault;
  if (code >= stack_error && code <= launch_failed) return ErrorKind::fault;
  if (code == out_of_resources) return ErrorKind::invalid_argument;
  if (code == not_supported || code == no_binary_for_gpu) return ErrorKind::unsupported;
  return ErrorKind::driver;
}

/// Destructors call the driver too, so in a forked child its functions fail instead of throwing.
Driver disconnected(Driver functions) {
  constexpr Result not_initialized = 3;
#define KERNWERK_DISCONNECT(name, suffix, ...) functions.name = [](__VA_ARGS__) { return not_initialized; };
  KERNWERK_CUDA_FUNCTIONS(KERNWERK_DISCONNECT)
  KERNWERK_CUDA_OPTIONAL_FUNCTIONS(KERNWERK_DISCONNECT)
#undef KERNWERK_DISCONNECT
  return functions;
}

}  // namespace

const Driver& driver() {
  static const Driver* const loaded = new Driver;  // Static objects may need it after main.
  if (!in_forked_child) return *loaded;
  static const Driver* const of_child = new Driver{disconnected(*loaded)};
  return *of_child;
}

void throw_error(Result code, std::string_view action) {
  refuse_forked_child();
  const char* text = nullptr;
  driver().cuGetErrorString(code, &text);
  const std::string_view cause = text ? text : "unknown error";
  const ErrorKind kind = kind_of(code);
  if (kind == ErrorKind::fault) {
    fail(kind, "queued work failed: {} (CUDA error {}), and the device is lost to this process", cause, code);
  }
  fail(kind, "CUDA cannot {}: {} (error {})", action, cause, code);
}

}  // namespace kernwerk::backend::cuda
