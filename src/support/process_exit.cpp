#include "support/process_exit.hpp"

#include <atomic>
#include <cstdlib>

namespace kernwerk {
namespace {

std::atomic<bool> exiting;
std::atomic<void (*)()> pending_drain;

}  // namespace

void run_before_driver_exit(void (*drain)()) {
  if (exiting) return;
  pending_drain = drain;
  std::atexit([] {
    if (!exiting.exchange(true)) pending_drain.load()();
  });
}

bool process_is_exiting() { return exiting; }

}  // namespace kernwerk
