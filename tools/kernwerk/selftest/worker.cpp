#include "worker.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <optional>
#include <sstream>
#include <thread>

#include <kernwerk/group.hpp>

#include "checks/checks.hpp"
#include "commands.hpp"
#include "support/fail.hpp"

namespace kernwerk::selftest {
namespace {

using Clock = std::chrono::steady_clock;

/// Unlike a pipe it never fills up, and nobody waits for a compiler that still has it open.
class MemoryFile {
 public:
  MemoryFile() {
    const int made = memfd_create("selftest", MFD_CLOEXEC);
    // Above the descriptors that the worker gets, so that setting one of those cannot close it.
    descriptor = made < 0 ? -1 : fcntl(made, F_DUPFD_CLOEXEC, answer_descriptor + 1);
    if (descriptor < 0) fail(ErrorKind::io, "cannot make a file in memory: {}", std::strerror(errno));
    close(made);
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor); }

  std::string last_bytes(off_t most) const {
    const off_t size = lseek(descriptor, 0, SEEK_END), count = std::clamp<off_t>(size, 0, most);
    std::string bytes(static_cast<std::size_t>(count), '\0');
    return pread(descriptor, bytes.data(), bytes.size(), size - count) == count ? bytes : "";
  }

  /// Whole lines, so that no path is cut where the report would not know it for a private one.
  std::string last_lines() const {
    constexpr off_t most = 1000;
    const std::string text = last_bytes(most);
    return text.size() < most ? text : text.substr(std::min(text.find('\n'), text.size() - 1) + 1);
  }

  int descriptor;
};

/// Nothing if the process still runs after so many seconds.
std::optional<int> wait_for(pid_t child, double seconds) {
  const auto deadline = Clock::now() + std::chrono::duration<double>{seconds};
  do {
    int status = 0;
    if (waitpid(child, &status, WNOHANG) == child) return status;
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  } while (Clock::now() < deadline);
  return std::nullopt;
}

Answer parse_answer(const std::string& records) {
  Answer answer;
  std::istringstream stream{records};
  const auto next = [&] {
    std::string field;
    std::getline(stream, field, '\0');
    return field;
  };
  const auto number = [&] { return std::strtod(next().c_str(), nullptr); };
  for (std::string kind = next(); !kind.empty(); kind = next()) {
    if (kind == "value") answer.values.push_back(next());
    if (kind == "measured") answer.measurements.push_back({next(), number(), number()});
    if (kind == "done") answer.end = Answer::End::done;
    if (kind == "unsupported" || kind == "error") {
      answer.end = kind == "error" ? Answer::End::error : Answer::End::unsupported;
      answer.reason = next();
    }
  }
  return answer;
}

std::string cause_of_death(std::optional<int> status, double timeout) {
  if (!status) return fmt::format("it hung, and was stopped after {} s", timeout);
  if (WIFSIGNALED(*status)) return fmt::format("it crashed: {}", strsignal(WTERMSIG(*status)));
  return fmt::format("its process ended unexpectedly, with status {}", WEXITSTATUS(*status));
}

}  // namespace

Answer ask(const std::string& program, std::vector<std::string> arguments, double timeout) {
  arguments.insert(arguments.begin(), {program, std::string{worker_word}});
  std::vector<char*> words = tabulated(arguments.size(), [&](std::size_t i) { return arguments[i].data(); });
  words.push_back(nullptr);

  const MemoryFile records, messages;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, messages.descriptor, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages.descriptor, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, records.descriptor, answer_descriptor);
  std::signal(SIGCHLD, SIG_DFL);  // If it came to us ignored, there would be no status to wait for.
  const auto start = Clock::now();
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    return {failure == ENOENT ? Answer::End::no_program : Answer::End::error,
            fmt::format("cannot start {}: {}", program, std::strerror(failure))};
  }

  const std::optional<int> status = wait_for(child, timeout);
  if (!status) {
    kill(child, SIGKILL);
    wait_for(child, 5);  // One that is stuck inside a kernel's driver may never end.
  }
  Answer answer = parse_answer(records.last_bytes(1 << 24));
  answer.seconds = std::chrono::duration<double>{Clock::now() - start}.count();
  if (status != 0 || answer.end == Answer::End::died) {
    const std::string said = messages.last_lines();
    answer.end = Answer::End::died;
    answer.reason += (answer.reason.empty() ? "" : "\nThen ") + cause_of_death(status, timeout) +
                     (said.empty() ? "" : "\n" + said.substr(0, said.find_last_not_of('\n') + 1));
  }
  return answer;
}

int serve_core(int argc, char** argv) {
  if (argc != 3) {
    Checks all;
    for (const auto area :
         {runtime_checks, array_checks, gemm_checks, solve_checks, fft_checks, image_checks, loop_checks})
      std::ranges::copy(area(), std::back_inserter(all));
    return serve(all, argc, argv);
  }
  return answer([ids = std::string{argv[2]}] {
    std::vector<std::string> values{command::devices_as_json()};
    for (const Device& device : ids.empty() ? devices() : find_devices(ids)) values.push_back(device.id());
    return values;
  });
}

}  // namespace kernwerk::selftest
