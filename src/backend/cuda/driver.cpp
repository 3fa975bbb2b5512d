#include "backend/cuda/driver.hpp"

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

}  // namespace

const Driver& driver() {
  static const Driver* const loaded = new Driver;  // Static objects may need it after main.
  return *loaded;
}

void throw_error(Result code, std::string_view action) {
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
