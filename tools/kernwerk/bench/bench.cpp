#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include <kernwerk/group.hpp>

#include "bench/exercise.hpp"
#include "commands.hpp"
#include "measure/energy.hpp"
#include "named.hpp"
#include "support/files.hpp"

namespace kernwerk::command {
namespace {

/// The values of an option that takes VALUE for the only device, or ID=VALUE, in the order of the devices.
std::vector<std::string> by_device(std::string_view option, const std::vector<std::string>& words,
                                   const std::vector<Device>& devices) {
  std::vector<std::string> values(devices.size());
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos && devices.size() > 1) {
      fail(ErrorKind::invalid_argument, "{} {}: say for which device, as in {}={}", option, word,
           devices[0].id(), word);
    }
    const auto device = equals == std::string::npos
                            ? devices.begin()
                            : std::ranges::find(devices, find_device(word.substr(0, equals)));
    if (device == devices.end())
      fail(ErrorKind::invalid_argument, "{} {}: that device is not measured", option, word);
    std::string& value = values[static_cast<std::size_t>(device - devices.begin())];
    if (!value.empty()) fail(ErrorKind::invalid_argument, "{} is given twice for {}", option, device->id());
    value = word.substr(equals + 1);
    if (value.empty()) fail(ErrorKind::invalid_argument, "{} {}: there is no value", option, word);
  }
  return values;
}

std::optional<double> positive(std::string_view option, const std::string& text) {
  if (text.empty()) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || *end != '\0' || !(value >= 1e-6 && value <= 1e12)) {
    fail(ErrorKind::invalid_argument, "{} takes a plain number above zero, such as 1299.50, not '{}'", option,
         text);
  }
  return value;
}

/// Ceilings of no family bound the algorithms, and are always measured.
std::vector<Benchmark> chosen(const std::vector<Benchmark>& all, const std::vector<std::string>& names) {
  std::vector<Benchmark> kept = all;
  std::erase_if(kept, [&](const Benchmark& b) {
    return !b.family.empty() && !names.empty() && std::ranges::count(names, b.family) == 0;
  });
  return kept;
}

void set_bound(Result& result, const Exercise& exercise, double seconds, const DeviceResults& device) {
  const auto consider = [&](std::string_view name, double work) {
    const Result* ceiling = device.find(name);
    const double share = ceiling ? work / 1e9 / seconds / ceiling->rate : 0;
    if (share <= result.share) return;
    result.share = share;
    result.bound = name;
  };
  consider(memory_ceiling, exercise.bytes);
  consider(exercise.arithmetic, exercise.operations * exercise.work_per_operation);
  result.flops_per_byte = exercise.operations / exercise.bytes;
}

struct Subject {
  Device device;
  Sensor sensor;
  std::optional<double> estimated_watts;
  DeviceResults results;
};

void measure(Subject& subject, const std::vector<std::string>& names, double seconds) {
  const Queue queue{Context{subject.device}};
  std::vector<Benchmark> benchmarks = chosen(ceilings(), names);
  const std::size_t ceiling_count = benchmarks.size();
  for (Benchmark& algorithm : chosen(algorithms(), names)) benchmarks.push_back(std::move(algorithm));

  const bool terminal = isatty(STDERR_FILENO) != 0;
  for (std::size_t i = 0; i < benchmarks.size(); ++i) {
    const std::string& name = benchmarks[i].name;
    fmt::print(stderr, "{}: {} of {}, {}{}", subject.device.id(), i + 1, benchmarks.size(), name,
               terminal ? "\x1b[K\r" : "\n");
    const std::optional<Exercise> exercise = benchmarks[i].prepare(queue);
    if (!exercise) continue;
    const SustainedRun run = sustain({exercise->start, [&] { queue.finish(); }}, seconds, subject.sensor);
    if (!exercise->is_right())
      fail(ErrorKind::fault, "{} gives a wrong result on {}", name, subject.device.id());
    Result result{name, exercise->unit, exercise->amount / run.seconds_per_call, i < ceiling_count,
                  exercise->operations / 1e9 / run.seconds_per_call};
    result.watts = subject.estimated_watts ? subject.estimated_watts : run.watts;
    if (!result.is_ceiling) set_bound(result, *exercise, run.seconds_per_call, subject.results);
    subject.results.results.push_back(result);
  }
  if (terminal) fmt::print(stderr, "\x1b[K");
  if (subject.sensor.read &&
      std::ranges::none_of(subject.results.results, [](const Result& r) { return r.watts.has_value(); })) {
    subject.results.sensor += " did not move; try more --seconds";
  }
}

std::vector<Subject> subjects_of(const BenchFlags& flags) {
  const std::string variable = environment("KERNWERK_DEVICE");
  const std::vector<Device> devices = find_devices(!flags.device.empty() ? flags.device
                                                   : !variable.empty()   ? variable
                                                                         : "all");
  const auto prices = by_device("--price", flags.prices, devices),
             watts = by_device("--watts", flags.watts, devices),
             files = by_device("--sensor", flags.sensors, devices);
  std::array<char, 256> machine{};
  gethostname(machine.data(), machine.size() - 1);

  std::vector<Subject> subjects;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const std::optional<double> estimate = positive("--watts", watts[i]);
    const Sensor sensor = estimate           ? Sensor{}
                          : files[i].empty() ? find_sensor(devices[i])
                                             : sensor_in(files[i]);
    const std::string source = estimate ? "an estimate"
                               : sensor.read
                                   ? sensor.name
                                   : fmt::format("no sensor ({}); see --sensor and --watts", sensor.name);
    subjects.push_back({devices[i],
                        sensor,
                        estimate,
                        {machine.data(), devices[i].id(), devices[i].name(), source, estimate.has_value(),
                         positive("--price", prices[i])}});
  }
  return subjects;
}

std::vector<DeviceResults> measure_all(const BenchFlags& flags) {
  std::map<std::string, bool> families;
  for (const auto& list : {ceilings(), algorithms()}) {
    for (const Benchmark& benchmark : list) families[benchmark.family] = true;
  }
  families.erase("");
  named(families, flags.names);

  std::vector<Subject> subjects = subjects_of(flags);
  const auto sensed =
      std::ranges::count_if(subjects, [](const Subject& subject) { return bool{subject.sensor.read}; });
  std::vector<DeviceResults> all;
  for (Subject& subject : subjects) {
    // NVML's counter moves ten times a second.
    const double usual = !subject.sensor.read ? 0.25 : sensed > 1 ? 0.6 : 1;
    measure(subject, flags.names, flags.seconds > 0 ? flags.seconds : usual);
    if (!flags.as_json) fmt::print("{}{}", all.empty() ? "" : "\n", table_of(subject.results));
    std::fflush(stdout);
    all.push_back(subject.results);
  }
  return all;
}

}  // namespace

void bench(const BenchFlags& flags) {
  for (const std::filesystem::path path : {flags.output, flags.svg}) {
    if (!path.empty() && access(std::filesystem::absolute(path).parent_path().c_str(), W_OK) != 0) {
      fail(ErrorKind::io, "cannot write {}: its folder is missing or read-only", path.string());
    }
  }
  std::vector<DeviceResults> devices =
      flags.compared.empty() ? measure_all(flags) : std::vector<DeviceResults>{};
  for (const std::string& file : flags.compared) {
    for (DeviceResults& device : read_results(file)) devices.push_back(std::move(device));
  }
  if (flags.as_json) {
    fmt::print("{}", to_json(devices));
  } else if (!flags.compared.empty()) {
    fmt::print("{}", comparison_of(devices));
  }
  if (!flags.output.empty()) replace_file(flags.output, to_json(devices));
  if (!flags.svg.empty()) replace_file(flags.svg, roofline_svg(devices));
}

}  // namespace kernwerk::command
