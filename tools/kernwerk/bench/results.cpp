// Results as a file.

#include "bench/results.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk::command {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

double amount(const Json& object, const char* key) {
  const double value = object.at(key).get<double>();
  if (value < 0 || value > 1e18) fail(ErrorKind::io, "\"{}\" is {}", key, value);
  return value;
}

std::optional<double> known_amount(const Json& object, const char* key) {
  return object.at(key).is_null() ? std::nullopt : std::optional{amount(object, key)};
}

/// A file may come from anywhere, and its text goes to a terminal and into XML.
std::string text(const Json& object, const char* key) {
  std::string value = object.at(key).get<std::string>();
  std::ranges::replace_if(
      value, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
  return value;
}

}  // namespace

const Result* DeviceResults::find(std::string_view result) const {
  const auto found = std::ranges::find(results, result, &Result::name);
  return found == results.end() ? nullptr : &*found;
}

std::string to_json(const std::vector<DeviceResults>& devices) {
  Json file{{"version", format_version}, {"kernwerk", KERNWERK_VERSION}, {"devices", Json::array()}};
  for (const DeviceResults& device : devices) {
    Json entry{{"machine", device.machine},
               {"id", device.id},
               {"name", device.name},
               {"sensor", device.sensor},
               {"watts_are_estimated", device.watts_are_estimated},
               {"price", or_null(device.price)}};
    for (const Result& r : device.results) {
      entry["results"].push_back({{"name", r.name},
                                  {"unit", r.unit},
                                  {"rate", r.rate},
                                  {"is_ceiling", r.is_ceiling},
                                  {"gflops", r.gflops},
                                  {"flops_per_byte", r.flops_per_byte},
                                  {"bound", r.bound},
                                  {"share", r.share},
                                  {"watts", or_null(r.watts)},
                                  {"gflops_per_watt", or_null(per(r.gflops, r.watts))},
                                  {"gflops_per_dollar", or_null(per(r.gflops, device.price))}});
    }
    file["devices"].push_back(entry);
  }
  return file.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::vector<DeviceResults> read_results(const std::filesystem::path& file) {
  if (std::error_code other; std::filesystem::file_size(file, other) > (1 << 20) && !other) {
    fail(ErrorKind::io, "{} is over 1 MiB, which no results of 'kernwerk bench' are", file.string());
  }
  const std::string bytes = read_file(file);
  try {
    const Json json = Json::parse(bytes);
    if (const int version = json.at("version").get<int>(); version != format_version) {
      fail(ErrorKind::io, "it has version {}, and this kernwerk reads {}", version, format_version);
    }
    std::vector<DeviceResults> devices;
    for (const Json& entry : json.at("devices")) {
      DeviceResults device{text(entry, "machine"),
                           text(entry, "id"),
                           text(entry, "name"),
                           text(entry, "sensor"),
                           entry.at("watts_are_estimated").get<bool>(),
                           known_amount(entry, "price")};
      for (const Json& r : entry.at("results")) {
        device.results.push_back({text(r, "name"), text(r, "unit"), amount(r, "rate"),
                                  r.at("is_ceiling").get<bool>(), amount(r, "gflops"),
                                  amount(r, "flops_per_byte"), text(r, "bound"), amount(r, "share"),
                                  known_amount(r, "watts")});
      }
      devices.push_back(std::move(device));
    }
    if (devices.empty()) fail(ErrorKind::io, "it lists no device");
    return devices;
  } catch (const std::exception& error) {
    fail(ErrorKind::io, "cannot read {} as results of 'kernwerk bench': {}", file.string(), error.what());
  }
}

}  // namespace kernwerk::command
