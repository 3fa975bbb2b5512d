#include "support/process_exit.hpp"

#include <atomic>
#include <cstdlib>

#include "support/fork.hpp"

namespace kernwerk {
namespace {

std::atomic<bool> exiting;
std::atomic<void (*)()> pending_drain;

}  // namespace

void run_before_driver_exit(void (*drain)()) {
  if (exiting) return;
  pending_drain = drain;
  std::atexit([] {
    if (!in_forked_child && !exiting.exchange(true)) pending_drain.load()();
  });
}

bool process_is_exiting() { return exiting || in_forked_child; }

}  // namespace kernwerk
