#include "report.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "support/files.hpp"

namespace kernwerk::selftest {
namespace {

#ifdef __clang__
constexpr const char* host_compiler = __VERSION__;
#else
constexpr const char* host_compiler = "GCC " __VERSION__;
#endif

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// Replaces `secret` where it is a whole word of a path. A user may be called "root" or "test", and prose
/// should keep those words.
void hide_in_paths(std::string& text, const std::string& secret, const std::string& stand_in) {
  if (secret.empty() || secret == "/") return;
  for (std::size_t at = 0; (at = text.find(secret, at)) != text.npos; ++at) {
    const bool is_whole = (at == 0 || !is_in_word(text[at - 1])) && !is_in_word(text[at + secret.size()]);
    const std::size_t before = text.find_last_of("/ \n", at);
    if (!is_whole || before == text.npos || text[before] != '/') continue;
    text.replace(at, secret.size(), stand_in);
    at += stand_in.size() - 1;
  }
}

std::string without_private_paths(std::string text) {
  const passwd* user = getpwuid(getuid());
  for (std::string home : {environment("HOME"), std::string{user ? user->pw_dir : ""}}) {
    if (home.ends_with('/')) home.pop_back();
    hide_in_paths(text, home, "~");
  }
  constexpr std::string_view homes = "/home/";
  for (std::size_t at = 0; (at = text.find(homes, at)) != text.npos;)
    text.replace(at, text.find_first_of("/ \n", at + homes.size()) - at, "~");
  for (const std::string& name : {environment("USER"), std::string{user ? user->pw_name : ""}})
    hide_in_paths(text, name, "USER");
  return text;
}

std::string word(const Report& object, const char* key) { return object.at(key).get<std::string>(); }

std::string indented(const std::string& text, std::size_t spaces) {
  std::string lines(spaces, ' ');
  for (const char c : text) lines += c == '\n' ? '\n' + std::string(spaces, ' ') : std::string{c};
  return lines + '\n';
}

double error_of(const Report& measurement) {
  return measurement["error"].is_null() ? HUGE_VAL : measurement["error"].get<double>();
}

/// A check that passes shows only the measurement that came nearest to failing.
std::string lines_of(const Report& check) {
  std::vector<Report> shown(check["measurements"].begin(), check["measurements"].end());
  const std::string verdict = word(check, "verdict"), reason = word(check, "reason");
  if (verdict == "passed") {
    const auto closeness = [](const Report& m) {
      return error_of(m) / (m["tolerance"].get<double>() + 1e-300);
    };
    shown = std::vector<Report>(1, std::ranges::max(shown, {}, closeness));
  } else {
    std::erase_if(shown, [](const Report& m) { return m["passed"].get<bool>(); });
  }
  std::string text;
  for (const Report& m : shown) {
    text += fmt::format("{:<9.2g}{:<11.2g}{}\n", error_of(m), m["tolerance"].get<double>(), word(m, "what"));
  }
  if (reason.empty()) text.pop_back();
  const std::string head =
      fmt::format("  {:<24}{:<9}", word(check, "name"), verdict == "failed" ? "FAILED" : verdict);
  return indented(text + reason, head.size()).replace(0, head.size(), head);
}

}  // namespace

Report new_report() {
  utsname system{};
  uname(&system);
  return {{"version", 1},
          {"kernwerk", KERNWERK_VERSION},
          {"built_with", host_compiler},
          {"system", fmt::format("{} {} {}", system.sysname, system.release, system.machine)},
          {"problem", ""},
          {"platforms", Report::array()},
          {"devices", Report::array()}};
}

Report judged(const std::string& name, const Answer& answer) {
  using enum Answer::End;
  Report check{{"name", name},
               {"verdict", "failed"},
               {"reason", answer.reason},
               {"seconds", std::round(answer.seconds * 100) / 100},
               {"measurements", Report::array()}};
  for (const Measurement& m : answer.measurements) {
    check["measurements"].push_back({{"what", m.what},
                                     {"error", std::isfinite(m.error) ? Report(m.error) : Report()},
                                     {"tolerance", m.tolerance},
                                     {"passed", m.passed()}});
  }
  if (!std::ranges::all_of(answer.measurements, &Measurement::passed)) return check;
  if (answer.end == unsupported || answer.end == no_program) check["verdict"] = "skipped";
  if (answer.end == done && answer.measurements.empty()) check["reason"] = "it measured nothing";
  if (answer.end == done && !answer.measurements.empty()) check["verdict"] = "passed";
  return check;
}

Report summary_of(const Report& report) {
  Report counts{{"passed", 0}, {"failed", 0}, {"skipped", 0}};
  for (const Report& device : report["devices"]) {
    for (const Report& check : device["checks"]) {
      Report& count = counts[word(check, "verdict")];
      count = count.get<int>() + 1;
    }
  }
  return counts;
}

Report anonymous(Report report) {
  if (report.is_string()) return without_private_paths(report.get<std::string>());
  if (report.is_structured()) {
    for (Report& part : report) part = anonymous(part);
  }
  return report;
}

std::string text_of(const Report& report) {
  std::string text = fmt::format("kernwerk {}, built with {}, on {}\n", word(report, "kernwerk"),
                                 word(report, "built_with"), word(report, "system"));
  if (!word(report, "problem").empty()) text += "\n" + word(report, "problem") + "\n";
  for (const Report& platform : report["platforms"]) {
    const std::string version = word(platform, "version"), problem = word(platform, "problem");
    text += fmt::format("\nDriver {}{}\n", word(platform, "name"), version.empty() ? "" : ": " + version);
    if (!problem.empty()) text += indented(problem, 2);
  }
  for (const Report& device : report["devices"]) {
    text += fmt::format("\n{}  {} ({}), on {} {}\n", word(device, "id"), word(device, "name"),
                        word(device, "kind"), word(device, "platform"), word(device, "driver_version"));
    text += fmt::format("  {:<24}{:<9}{:<9}{:<11}{}\n", "check", "verdict", "error", "tolerance", "of");
    for (const Report& check : device["checks"]) text += lines_of(check);
  }
  const Report& counts = report["summary"];
  return text + fmt::format("\n{} passed, {} failed, {} skipped\n", counts["passed"].get<int>(),
                            counts["failed"].get<int>(), counts["skipped"].get<int>());
}

}  // namespace kernwerk::selftest
