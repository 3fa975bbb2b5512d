#include "support/devices.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

namespace kernwerk::test {
namespace {

std::string contents(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream{path, std::ios::binary}.rdbuf();
  return text.str();
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

std::vector<std::string> device_ids() {
  if (const char* chosen = std::getenv("KERNWERK_DEVICE"); chosen && *chosen) return {chosen};
  std::vector<std::string> ids;
  for (const Device& device : devices()) ids.push_back(device.id());
  if (std::ranges::count(ids, "cuda:0") == 0) ids.insert(ids.begin(), "cuda:0");
  return ids;
}

Context shared_context(const std::string& id) {
  static std::map<std::string, Context> contexts;
  if (!contexts.contains(id)) contexts.emplace(id, find_device(id));
  return contexts.at(id);
}

void DeviceTest::SetUp() {
  try {
    find_device(GetParam());
  } catch (const Error&) {
    GTEST_SKIP() << "there is no device " << GetParam();
  }
  queue_.emplace(shared_context(GetParam()));
}

Kernel DeviceTest::build(std::string_view source, const ProgramOptions& options) const {
  const Program program = Program::from_source(context(), source, options);
  return program.kernel(program.kernel_names().at(0));
}

bool DeviceTest::leaves_out_doubles() const {
  return leaves_out(!device().properties().fp64, "doubles, which the device lacks");
}

bool leaves_out(bool condition, const std::string& part) {
  if (!condition) return false;
  const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
  const int known = result.test_property_count();
  // A key is recorded once. scripts/summarise.awk looks for the value.
  testing::Test::RecordProperty(part, "left out");
  if (result.test_property_count() > known) std::cout << "[ LEFT OUT ] " << part << '\n';
  return true;
}

std::string device_label(const testing::TestParamInfo<std::string>& info) {
  std::string label = info.param;
  std::ranges::replace(label, ':', '_');
  return label;
}

testing::AssertionResult fails_with(ErrorKind kind, const std::vector<std::string>& parts,
                                    const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    const std::string message = error.what();
    if (error.kind() != kind) {
      return testing::AssertionFailure()
             << "error of kind " << static_cast<int>(error.kind()) << ": " << message;
    }
    for (const std::string& part : parts) {
      if (message.find(part) == std::string::npos) {
        return testing::AssertionFailure() << "no '" << part << "' in: " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "kernwerk-test-XXXXXX";
  if (!mkdtemp(name.data())) throw std::runtime_error{"cannot create " + name};
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::string& name, std::string_view bytes) const {
  std::filesystem::path path = path_ / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream{path, std::ios::binary} << bytes;
  return path;
}

Outcome run_program(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  std::vector<std::string> arguments = command;
  std::vector<std::string> variables = environment;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view inherited = *entry;
    if (inherited.starts_with("GTEST_")) continue;  // A child test is no shard of this run.
    const auto same_name = [&](const std::string& own) {
      return own.starts_with(inherited.substr(0, inherited.find('=') + 1));
    };
    if (std::ranges::none_of(environment, same_name)) variables.emplace_back(inherited);
  }

  const ScratchFolder folder;
  const std::filesystem::path out = folder.path() / "out";
  const std::filesystem::path err = folder.path() / "err";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, command.at(0).c_str(), &actions, nullptr,
                                   pointers_to(arguments).data(), pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return {127, "", "cannot start " + command[0]};
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents(out), contents(err)};
}

std::string built_program(const std::string& name) {
  return std::filesystem::canonical("/proc/self/exe").parent_path() / name;
}

std::vector<float> random_floats(std::size_t count, std::uint32_t seed) {
  std::mt19937 engine{seed};
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(engine() >> 8) * 0x1p-23F - 1;
  return values;
}

}  // namespace kernwerk::test
