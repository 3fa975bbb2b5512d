#include "common/trial.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <random>

namespace kernwerk::selftest {
namespace {

/// A record that is lost makes the parent fail the check.
void send(std::initializer_list<std::string_view> fields) {
  std::string record;
  for (const std::string_view field : fields) record.append(field).push_back('\0');
  if (write(answer_descriptor, record.data(), record.size()) != std::ssize(record)) _exit(1);
}

}  // namespace

Reals noise(std::size_t count, unsigned seed, int bits) {
  Reals values = whole_noise(count, seed, 2U << bits);
  for (double& value : values) value = std::ldexp(value, -bits) - 1;
  return values;
}

Reals whole_noise(std::size_t count, unsigned seed, unsigned bound) {
  std::mt19937 engine{seed};
  return tabulated(count, [&](std::size_t) { return static_cast<double>(engine() % bound); });
}

void Trial::needs(bool present, const std::string& feature) const {
  if (!present) throw Error{ErrorKind::unsupported, "the device has no " + feature};
}

void Trial::measured(const std::string& what, double error, double tolerance) const {
  send({"measured", what, fmt::format("{}", error), fmt::format("{}", tolerance)});
}

void Trial::near(const std::string& what, const Reals& found, const Reals& expected, double tolerance) const {
  if (found.size() != expected.size()) return measured(what, HUGE_VAL, tolerance);
  double worst = 0, peak = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double difference = std::abs(found[i] - expected[i]);
    worst = std::isnan(difference) ? HUGE_VAL : std::max(worst, difference);
    peak = std::max(peak, std::abs(expected[i]));
  }
  measured(what, worst / peak, tolerance);
}

void Trial::same(const std::string& what, const Reals& found, const Reals& expected, double tolerance) const {
  if (found.size() != expected.size()) return measured(what, HUGE_VAL, tolerance);
  double different = 0;
  for (std::size_t i = 0; i < found.size(); ++i) different += found[i] != expected[i];
  measured(what, different / static_cast<double>(found.size()), tolerance);
}

int answer(const std::function<std::vector<std::string>()>& work) {
  // A worker that hangs must not outlive a parent that was killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (fcntl(answer_descriptor, F_SETFD, FD_CLOEXEC) != 0) {
    fmt::print(stderr, "{} is for the command 'kernwerk selftest' to start\n", worker_word);
    return 2;
  }
  try {
    for (const std::string& value : work()) send({"value", value});
    send({"done"});
  } catch (const Error& error) {
    send({error.kind() == ErrorKind::unsupported ? "unsupported" : "error", error.what()});
  } catch (const std::exception& error) {
    send({"error", error.what()});
  }
  return 0;
}

int serve(const Checks& checks, int argc, char** argv) {
  return answer([&]() -> std::vector<std::string> {
    if (argc != 4) return tabulated(checks.size(), [&](std::size_t i) { return checks[i].name; });
    const auto check = std::ranges::find(checks, std::string{argv[3]}, &Check::name);
    if (check == checks.end()) throw Error{ErrorKind::not_found, "there is no such check"};
    const Trial trial{find_device(argv[2])};
    check->run(trial);
    trial.queue.finish();
    return {};
  });
}

}  // namespace kernwerk::selftest
