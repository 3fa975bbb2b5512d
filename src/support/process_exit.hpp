#pragma once

namespace kernwerk {

/// Arranges for `drain` to run, once, before the exit handlers that drivers have installed so far. Drivers
/// add handlers as they go, so call it again after each step that may have woken a new part of one.
void run_before_driver_exit(void (*drain)());

/// After that, and in a forked child, a driver's objects are left for the system to free.
bool process_is_exiting();

}  // namespace kernwerk
