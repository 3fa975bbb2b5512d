#include "measure/energy.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <future>

#include "runtime/state.hpp"
#include "support/files.hpp"
#include "support/shared_library.hpp"

namespace kernwerk {
namespace {

namespace fs = std::filesystem;

double clock_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Linux counts in microjoules and microwatts.
double millionths_in(const fs::path& file) {
  const std::string text = read_file(file);
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) {
    fail(ErrorKind::io, "{} holds no number", file.string());
  }
  return static_cast<double>(number) * 1e-6;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator{folder, absent}, fs::directory_iterator{}};
}

bool holds(const fs::path& file, std::string_view start) {
  return fs::exists(file) && read_file(file).starts_with(start);
}

Sensor nvml_sensor(const Device& device) {
  const SharedLibrary nvml{{"libnvidia-ml.so.1"}, "NVML comes with NVIDIA's driver"};
  std::string uuid = "GPU";
  for (int i = 0; const char byte : detail::Access::state(device).native->uuid) {
    const bool starts_field = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    uuid += fmt::format("{}{:02x}", starts_field ? "-" : "", static_cast<unsigned char>(byte));
    ++i;
  }
  void* card = nullptr;
  if (nvml.required<int()>("nvmlInit_v2")() != 0 ||
      nvml.required<int(const char*, void**)>("nvmlDeviceGetHandleByUUID")(uuid.c_str(), &card) != 0) {
    return {"NVML does not find the card"};
  }
  const auto thousandths = [card]<class T>(int (*query)(void*, T*), bool counts_joules) {
    const auto read = [=] {
      T value = 0;
      if (query(card, &value) != 0) fail(ErrorKind::driver, "NVML cannot read the card's power");
      return static_cast<double>(value) * 1e-3;
    };
    T trial = 0;
    return query(card, &trial) == 0 ? Sensor{"NVML", read, counts_joules}
                                    : Sensor{"the card tells NVML no power"};
  };
  // Cards before Volta have no counter.
  const Sensor counter = thousandths(
      nvml.required<int(void*, unsigned long long*)>("nvmlDeviceGetTotalEnergyConsumption"), true);
  return counter.read ? counter
                      : thousandths(nvml.required<int(void*, unsigned*)>("nvmlDeviceGetPowerUsage"), false);
}

Sensor package_sensor(const fs::path& system) {
  std::vector<Sensor> packages;
  for (const fs::path& zone : entries_of(system / "class/powercap")) {
    // The zones named intel-rapl-mmio repeat these.
    if (zone.filename().string().starts_with("intel-rapl:") && holds(zone / "name", "package")) {
      packages.push_back(sensor_in(zone / "energy_uj"));
    }
  }
  if (packages.empty()) return {"powercap shows no processor package"};
  return {"powercap, whole packages", [packages] {
            double joules = 0;
            for (const Sensor& package : packages) joules += package.read();
            return joules;
          }};
}

Sensor card_sensor(const Device& device, const fs::path& system) {
  const std::string& vendor = device.properties().vendor;
  const bool intel = vendor.starts_with("Intel");
  if (!intel && !vendor.starts_with("AMD") && !vendor.starts_with("Advanced"))
    return {"hwmon does not show this card"};
  std::vector<fs::path> files;
  for (const fs::path& chip : entries_of(system / "class/hwmon")) {
    if (intel ? !holds(chip / "name", "i915") && !holds(chip / "name", "xe\n")
              : !holds(chip / "name", "amdgpu"))
      continue;
    for (const char* name : {"energy1_input", "power1_input", "power1_average"}) {
      if (!fs::exists(chip / name)) continue;
      files.push_back(chip / name);
      break;
    }
  }
  return files.size() == 1 ? sensor_in(files[0])
                           : Sensor{fmt::format("hwmon shows {} cards of this maker", files.size())};
}

/// Watches the sensor until `stop`. A counter moves in steps, so its first and last steps are the marks.
std::optional<double> mean_watts(const Sensor& sensor, const std::atomic<bool>& stop) {
  struct Reading {
    double time, value;
  };
  std::vector<Reading> readings;
  double last = sensor.read();
  if (!sensor.counts_joules) readings.push_back({clock_seconds(), last});
  while (!stop) {
    std::this_thread::sleep_for(std::chrono::milliseconds{4});
    const double value = sensor.read();
    if (!sensor.counts_joules || value != last) readings.push_back({clock_seconds(), value});
    last = value;
  }
  if (sensor.counts_joules && readings.size() < 2) return std::nullopt;
  double watts = 0;
  if (sensor.counts_joules) {
    watts = (readings.back().value - readings.front().value) / (readings.back().time - readings.front().time);
  } else {
    for (const Reading& reading : readings) watts += reading.value / static_cast<double>(readings.size());
  }
  return watts > 0 ? std::optional{watts} : std::nullopt;
}

}  // namespace

Sensor sensor_in(const fs::path& file) {
  const std::string name = file.filename();
  if (!name.starts_with("energy") && !name.starts_with("power")) {
    fail(ErrorKind::invalid_argument,
         "{} is not named like a sensor: energy_uj, energy1_input or power1_input", file.string());
  }
  const double first = millionths_in(file);
  if (name.starts_with("power")) return {file, [file] { return millionths_in(file); }, false};
  const fs::path limit = file.parent_path() / "max_energy_range_uj";
  const double range = fs::exists(limit) ? millionths_in(limit) : 0;
  return {file, [file, range, last = first, total = 0.0]() mutable {
            const double now = millionths_in(file);
            total += now >= last ? now - last : std::max(now + range - last, 0.0);
            last = now;
            return total;
          }};
}

Sensor find_sensor(const Device& device, const fs::path& system) try {
  if (device.properties().vendor.starts_with("NVIDIA")) return nvml_sensor(device);
  return device.kind() == DeviceKind::discrete_gpu ? card_sensor(device, system) : package_sensor(system);
} catch (const Error& error) {
  return {error.what()};
}

SustainedRun sustain(const Timed& work, double seconds, const Sensor& sensor) {
  std::size_t batch = 1;
  const auto run_for = [&](double span) {
    const double start = clock_seconds();
    double calls = 0, now = start;
    while (calls == 0 || now - start < span) {
      for (std::size_t call = 0; call < batch; ++call) work.start();
      work.finish();
      calls += static_cast<double>(batch);
      // Long batches keep the device busy; short ones end on time.
      const double before = std::exchange(now, clock_seconds());
      if (now - before < seconds / 50) batch *= 2;
    }
    return (now - start) / calls;
  };
  run_for(0);  // It may compile.
  run_for(seconds / 4);

  std::atomic<bool> stop = false;
  std::future<std::optional<double>> watts;
  if (sensor.read) watts = std::async(std::launch::async, [&] { return mean_watts(sensor, stop); });
  SustainedRun run;
  {
    const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> stopper{
        &stop, [](auto* flag) { *flag = true; }};
    run.seconds_per_call = run_for(seconds * 3 / 4);
  }
  if (watts.valid()) run.watts = watts.get();
  return run;
}

}  // namespace kernwerk
