#include "algo/common/tuning.hpp"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>

#include "backend/list.hpp"
#include "runtime/notice.hpp"
#include "support/embedded.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk {
namespace {

constexpr int file_version = 1;
constexpr std::size_t max_file_bytes = std::size_t{4} << 20;

struct Row {
  std::string space;
  std::string device;  ///< One of the names that device_names() gives.
  Parameters parameters;
};

/// From the most particular to the most general.
std::vector<std::string> device_names(const Device& device) {
  return {fmt::format("{}: {}", backend::entry_of(device.backend()).name, device.name()),
          device.properties().architecture, device.kind() == DeviceKind::cpu ? "cpu" : "gpu", "any"};
}

std::vector<Row> parse_rows(std::string_view text) {
  const auto json = nlohmann::json::parse(text);
  const nlohmann::json& version = json.at("version");
  if (version != file_version) fail(ErrorKind::io, "its version is not {}", file_version);
  if (!json.at("rows").is_array()) fail(ErrorKind::io, "its rows are not a list");
  std::vector<Row> rows;
  for (const auto& row : json.at("rows")) {
    rows.push_back({row.at("space"), row.at("device"), row.at("parameters")});
    if (nlohmann::json(rows.back().parameters) != row.at("parameters")) {
      fail(ErrorKind::io, "a parameter of {} is not a small whole number", rows.back().space);
    }
  }
  return rows;
}

std::vector<Row> shipped_rows() {
  std::vector<Row> rows;
  for (const auto& [path, text] : embedded_files()) {
    if (path.ends_with("/tuning.json")) std::ranges::move(parse_rows(text), std::back_inserter(rows));
  }
  return rows;
}

/// Nothing if the file is damaged, which is reported.
std::optional<std::vector<Row>> read_rows(const std::filesystem::path& path) {
  try {
    if (!std::filesystem::exists(path)) return std::vector<Row>{};
    if (std::filesystem::file_size(path) > max_file_bytes) {
      fail(ErrorKind::io, "it is larger than {} bytes", max_file_bytes);
    }
    return parse_rows(read_file(path));
  } catch (const std::exception& error) {
    notice("ignoring the tuning file {}: {}", path.string(), error.what());
    return std::nullopt;
  }
}

bool is_valid(const Device& device, const TuningSpace& space, const Parameters& parameters) {
  const auto is_chosen = [&](const auto& choice) {
    const auto found = parameters.find(choice.first);
    return found != parameters.end() && std::ranges::count(choice.second, found->second) != 0;
  };
  return parameters.size() == space.choices.size() && std::ranges::all_of(space.choices, is_chosen) &&
         space.fits(device, parameters);
}

const Parameters* look_up(const Device& device, const TuningSpace& space) {
  // Never destroyed: a static object's destructor may still run an algorithm.
  static const auto& own = *new std::vector<Row>{read_rows(tuning_file()).value_or(std::vector<Row>{})};
  static const auto& shipped = *new std::vector<Row>{shipped_rows()};
  const std::vector<std::string> names = device_names(device);
  for (const Row& row : own) {
    if (row.device != names.front() || row.space != space.name) continue;
    if (is_valid(device, space, row.parameters)) return &row.parameters;
    notice("ignoring the row for {} in {}: {} cannot run with {}", space.name, tuning_file().string(),
           device.id(), parameter_text(row.parameters));
  }
  for (const std::string& name : names) {
    for (const Row& row : shipped) {
      if (row.device == name && (space.name + '.').starts_with(row.space + '.') &&
          is_valid(device, space, row.parameters)) {
        return &row.parameters;
      }
    }
  }
  return nullptr;
}

}  // namespace

const Parameters* tuned(const Device& device, const TuningSpace& space) {
  if (const Parameters* forced = Forced::row(space.name)) return forced;
  static std::mutex mutex;
  static auto& answers = *new std::map<std::pair<const TuningSpace*, std::string>, const Parameters*>;
  const std::lock_guard lock{mutex};
  const std::pair key{&space, device.id()};
  auto found = answers.find(key);
  if (found == answers.end()) found = answers.emplace(key, look_up(device, space)).first;
  return found->second;
}

Defines with_macros(Defines defines, const Parameters& parameters) {
  for (const auto& [name, value] : parameters) {
    if (name.front() < 'a') defines.emplace(name, std::to_string(value));
  }
  return defines;
}

std::string parameter_text(const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  return text;
}

std::filesystem::path tuning_file() {
  if (std::string file = environment("KERNWERK_TUNING_FILE"); !file.empty()) return file;
  std::filesystem::path folder = environment("XDG_CONFIG_HOME");
  if (!folder.is_absolute()) folder = std::filesystem::path{environment("HOME")} / ".config";
  return folder.is_absolute() ? folder / "kernwerk" / "tuning.json" : std::filesystem::path{};
}

void store_tuning(const Device& device, const TuningSpace& space, const Parameters& parameters) {
  const std::filesystem::path path = tuning_file();
  if (path.empty())
    fail(ErrorKind::io, "there is no place for the tuning file: set KERNWERK_TUNING_FILE or HOME");
  std::optional<std::vector<Row>> rows = read_rows(path);
  if (!rows) {
    const std::string kept = path.string() + ".damaged";
    replace_file(kept, read_file(path));
    notice("its contents are now in {}", kept);
    rows.emplace();
  }
  const std::string name = device_names(device).front();
  std::erase_if(*rows, [&](const Row& row) { return row.space == space.name && row.device == name; });
  rows->push_back({space.name, name, parameters});

  nlohmann::json json{{"version", file_version}};
  for (const Row& row : *rows) {
    json["rows"].push_back({{"space", row.space}, {"device", row.device}, {"parameters", row.parameters}});
  }
  std::error_code left_to_the_write;
  std::filesystem::create_directories(path.parent_path(), left_to_the_write);
  replace_file(path, json.dump(2) + '\n');
}

}  // namespace kernwerk
