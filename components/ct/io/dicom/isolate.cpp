#include "isolate.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <list>
#include <thread>

#include "../readers.hpp"

namespace kernwerk::ct {
namespace {

constexpr std::size_t max_children = 8;

struct Envelope {
  enum Kind : std::size_t { message, end_of_file, failure };

  Kind kind = failure;
  std::size_t bytes = 0;
};

void post(std::FILE* pipe, Envelope::Kind kind, std::string_view text) {
  const Envelope envelope{kind, text.size()};
  std::fwrite(&envelope, sizeof envelope, 1, pipe);
  std::fwrite(text.data(), 1, text.size(), pipe);
  std::fflush(pipe);
}

/// A child keeps out of the parent's signal handlers and messages, and leaves no patient's data in a core
/// dump.
void become_silent() {
  for (int signal = 1; signal < NSIG; ++signal) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
}

/// Ends the process after far more computing than a whole file of that size takes.
void limit_time(const std::filesystem::path& file) {
  const itimerval limit{.it_value = {.tv_sec = static_cast<time_t>(20 + (file_size(file) >> 18))}};
  setitimer(ITIMER_PROF, &limit, nullptr);
}

class Child {
 public:
  /// Runs `work` in a new process, with the writing end of a pipe.
  explicit Child(const std::function<void(std::FILE*)>& work) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) refuse(std::strerror(errno));
    id_ = fork();
    const int cause = errno;
    close(ends[id_ == 0 ? 0 : 1]);
    if (id_ == 0) {
      become_silent();
      std::FILE* pipe = fdopen(ends[1], "wb");
      try {
        work(pipe);
      } catch (const Error& error) {
        post(pipe, Envelope::failure, error.what());
      } catch (...) {
        _exit(1);
      }
      _exit(0);
    }
    pipe_ = fdopen(ends[0], "rb");
    if (id_ > 0) return;
    std::fclose(pipe_);
    refuse(std::string{"cannot start a process: "} + std::strerror(cause));
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    if (waitpid(id_, nullptr, WNOHANG) == 0 && kill(id_, SIGKILL) == 0) waitpid(id_, nullptr, 0);
    std::fclose(pipe_);
  }

  /// False at the end of a file's messages.
  bool next(std::string& text) {
    Envelope envelope;
    if (std::fread(&envelope, sizeof envelope, 1, pipe_) != 1) refuse("it is damaged or cut short");
    text.resize(envelope.bytes);
    if (std::fread(text.data(), 1, text.size(), pipe_) != text.size()) refuse("it is damaged or cut short");
    if (envelope.kind == Envelope::failure) refuse(text);
    return envelope.kind == Envelope::message;
  }

 private:
  pid_t id_ = -1;
  std::FILE* pipe_ = nullptr;
};

}  // namespace

void read_in_isolation(const std::vector<std::filesystem::path>& files,
                       const std::function<void(const std::filesystem::path&, const Send&)>& read,
                       const std::function<void(std::size_t, std::string_view)>& receive) {
  const std::size_t count =
      std::min(files.size(), std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, max_children));
  std::list<Child> children;
  for (std::size_t first = 0; first < count; ++first) {
    children.emplace_back([&](std::FILE* pipe) {
      for (std::size_t file = first; file < files.size(); file += count) {
        limit_time(files[file]);
        read(files[file], [&](std::string_view message) { post(pipe, Envelope::message, message); });
        post(pipe, Envelope::end_of_file, "");
      }
    });
  }
  std::string message;
  for (std::size_t file = 0; file < files.size(); ++file) {
    try {
      while (children.front().next(message)) receive(file, message);
    } catch (const Error& error) {
      refuse(files[file].string() + ": " + error.what());
    }
    children.splice(children.end(), children, children.begin());
  }
}

}  // namespace kernwerk::ct
