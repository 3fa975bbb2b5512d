// Runs piglit's OpenCL tests, or random programs, through kernwerk. docs/conformance.md has the recipes.

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <atomic>
#include <cstring>
#include <set>
#include <sstream>
#include <thread>

#include "judge.hpp"
#include "random_program.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk::conformance {
namespace {

constexpr unsigned seconds_per_file = 300;

struct Flags {
  std::string device;
  std::filesystem::path folder = installed_piglit();
  std::string baseline;
  std::vector<std::string> filters;
  unsigned jobs = std::thread::hardware_concurrency();
  std::uint32_t random_programs = 0;
  bool compile_only = false;
  bool round_trip = false;
  double percent = 100;
};

/// A file's place in memory that the workers share.
struct Slot {
  std::atomic<pid_t> worker;
  bool judged;
  Verdict verdict;
  std::array<char, 400> detail;

  void record(const Judgement& judgement) {
    verdict = judgement.verdict;
    judgement.detail.copy(detail.data(), detail.size() - 1);
    std::ranges::replace_if(
        detail, [](char c) { return c == '\n' || c == '\t'; }, ' ');
    judged = true;
  }
};

/// Workers are processes, since a fault spoils a CUDA context for good, and on a CPU ends the process.
[[noreturn]] void work(const Flags& flags, const std::vector<std::string>& names, std::span<Slot> slots) {
  dup2(STDERR_FILENO, STDOUT_FILENO);  // Kernels may print.
  std::optional<Context> context;
  try {
    if (!flags.compile_only)
      context.emplace(flags.device.empty() ? default_device() : find_device(flags.device));
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    _exit(1);
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (pid_t nobody = 0; !slots[i].worker.compare_exchange_strong(nobody, getpid())) continue;
    alarm(seconds_per_file);
    const std::filesystem::path path = flags.folder / names[i];
    const Route route = flags.round_trip ? Route::round_trip : Route::direct;
    slots[i].record(context ? judge(*context, path, route) : judge_compilation(path));
    if (slots[i].verdict == Verdict::run_error) break;
  }
  _exit(0);
}

std::span<Slot> judge_all(const Flags& flags, const std::vector<std::string>& names) {
  void* shared =
      mmap(nullptr, names.size() * sizeof(Slot), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) fail(ErrorKind::out_of_memory, "cannot map memory: {}", std::strerror(errno));
  const std::span slots{static_cast<Slot*>(shared), names.size()};
  for (unsigned running = 0;; --running) {
    for (; running < flags.jobs && slots.back().worker == 0; ++running) {
      const pid_t child = fork();
      if (child < 0) fail(ErrorKind::io, "cannot start a worker: {}", std::strerror(errno));
      if (child == 0) work(flags, names, slots);
    }
    if (running == 0) return slots;
    int status = 0;
    const pid_t ended = wait(&status);
    const auto held =
        std::ranges::find_if(slots, [&](Slot& slot) { return slot.worker == ended && !slot.judged; });
    if (held != slots.end()) {
      held->record(
          {Verdict::run_error, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the worker exited"});
    } else if (status != 0) {
      fail(ErrorKind::driver, "a worker could not start");
    }
  }
}

std::set<std::string> passes_in(const std::string& listing) {
  std::istringstream lines{read_file(listing)};
  std::set<std::string> names;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("pass\t")) names.insert(line.substr(5, line.find('\t', 5) - 5));
  }
  return names;
}

int run(const Flags& flags) {
  if (flags.folder.empty()) fail(ErrorKind::not_found, "install piglit, or give --folder");
  if (flags.random_programs > 0) {
    if (flags.folder == installed_piglit())
      fail(ErrorKind::invalid_argument, "--random needs a --folder to fill");
    create_directories(flags.folder);
  }
  for (std::uint32_t seed = 0; seed < flags.random_programs; ++seed) {
    replace_file(flags.folder / fmt::format("random-{:04}.cl", seed), random_program(seed));
  }
  std::vector<std::string> names = find_test_files(flags.folder);
  std::erase_if(names, [&](const std::string& name) {
    const auto matches = [&](const std::string& filter) { return name.find(filter) != std::string::npos; };
    return !flags.filters.empty() && std::ranges::none_of(flags.filters, matches);
  });
  if (names.empty()) fail(ErrorKind::not_found, "no such test files in {}", flags.folder.string());
  const std::set<std::string> baseline =
      flags.baseline.empty() ? std::set<std::string>{} : passes_in(flags.baseline);

  const std::span<Slot> slots = judge_all(flags, names);
  std::map<Verdict, int> counts;
  int expected = 0, met = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Verdict verdict = slots[i].verdict;
    fmt::print("{}\t{}\t{}\n", name_of(verdict), names[i], slots[i].detail.data());
    ++counts[verdict];
    if (flags.baseline.empty() ? verdict == Verdict::skip : !baseline.contains(names[i])) continue;
    ++expected;
    met += verdict == Verdict::pass;
  }
  for (const auto& [verdict, count] : counts) fmt::print(stderr, "{:5} {}\n", count, name_of(verdict));
  if (!flags.baseline.empty())
    fmt::print(stderr, "{} of the {} that pass in the baseline pass here\n", met, expected);
  if (flags.percent == 100) return met == expected ? 0 : 1;
  fmt::print(stderr, "{} of {} pass, where {}% must\n", met, expected, flags.percent);
  return expected > 0 && 100 * met >= flags.percent * expected ? 0 : 1;
}

}  // namespace
}  // namespace kernwerk::conformance

int main(int argc, char** argv) try {
  kernwerk::conformance::Flags flags;
  CLI::App app{"Prints a verdict for each OpenCL test file in piglit's format."};
  app.add_option("filters", flags.filters, "Only files whose path holds one of these");
  app.add_option("--device", flags.device);
  app.add_option("--folder", flags.folder, "piglit, or any folder of test files")->capture_default_str();
  app.add_option("--jobs", flags.jobs)->check(CLI::Range(1, 1024));
  app.add_option("--baseline", flags.baseline, "An earlier output; what passed there must pass");
  app.add_option("--random", flags.random_programs, "First write this many random programs into the folder");
  app.add_flag("--compile-only", flags.compile_only, "Translate, and compile with NVRTC; needs no GPU");
  app.add_flag("--round-trip", flags.round_trip, "Translate to CUDA C++, and run that")
      ->excludes("--compile-only");
  app.add_option("--percent", flags.percent, "The share that must pass")->check(CLI::Range(0, 100));
  CLI11_PARSE(app, argc, argv);
  return kernwerk::conformance::run(flags);
} catch (const std::exception& error) {
  fmt::print(stderr, "conformance: {}\n", error.what());
  return 2;
}
