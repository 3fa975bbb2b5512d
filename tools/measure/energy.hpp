#pragma once

// The power that a device draws, from NVML, powercap or hwmon.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include <kernwerk/device.hpp>

#include "measure/timing.hpp"

namespace kernwerk {

struct Sensor {
  std::string name;  ///< Without `read`, why there is no sensor.
  std::function<double()> read{};
  bool counts_joules = true;  ///< Otherwise it reads watts.
};

/// `system` is where Linux shows its devices.
Sensor find_sensor(const Device& device, const std::filesystem::path& system = "/sys");

/// A file of powercap or hwmon: energy_uj, energy1_input, power1_input or power1_average.
Sensor sensor_in(const std::filesystem::path& file);

struct SustainedRun {
  double seconds_per_call = 0;
  std::optional<double> watts;  ///< Nothing if there is no sensor, or it did not move.
};

/// Repeats the work for about `seconds`. The first quarter lets clocks and sensor settle, and does not count.
SustainedRun sustain(const Timed& work, double seconds, const Sensor& sensor);

}  // namespace kernwerk
