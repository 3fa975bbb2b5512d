#include <fmt/format.h>

#include <filesystem>
#include <optional>

#include <kernwerk/output_file.hpp>

#include "commands.hpp"
#include "report.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk::selftest {
namespace {

/// For a worker that only lists its checks, which `--timeout` should not cut short.
constexpr double listing_seconds = 60;

/// A check, and the program that has it.
struct Offer {
  std::string name;
  std::string program;
  std::optional<Answer> known;  ///< For a whole tool that could not list its checks.
};

std::string own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string area_of(const std::string& name) { return name.substr(0, name.find('.')); }

void add_offers(const std::string& title, const std::string& program, std::vector<Offer>& offers) {
  Answer listing = ask(program, {}, listing_seconds);
  if (listing.end == Answer::End::done) {
    for (const std::string& name : listing.values) offers.push_back({name, program});
    return;
  }
  if (listing.end == Answer::End::no_program) {
    listing.reason =
        fmt::format("kernwerk-{0} is not installed; in a checkout, './start selftest {0}' builds it", title);
  }
  offers.push_back({title, program, listing});
}

std::vector<Offer> offers_named(const std::vector<std::string>& names) {
  std::vector<Offer> offers;
  add_offers("core", own_program(), offers);
  if (offers.at(0).known) fail(ErrorKind::io, "cannot list the checks: {}", offers[0].known->reason);
  for (const char* tool : {"ct", "classify"}) add_offers(tool, command::external_program(tool), offers);

  const auto selects = [](const std::string& name, const Offer& offer) {
    return name == offer.name || name == area_of(offer.name) || (offer.known && area_of(name) == offer.name);
  };
  for (const std::string& name : names) {
    if (std::ranges::any_of(offers, [&](const Offer& offer) { return selects(name, offer); })) continue;
    std::vector<std::string> areas, of_its_area;
    for (const Offer& offer : offers) {
      if (areas.empty() || areas.back() != area_of(offer.name)) areas.push_back(area_of(offer.name));
      if (areas.back() == area_of(name)) of_its_area.push_back(offer.name);
    }
    fail(ErrorKind::not_found, "'{}' is not one of: {}. --list shows all checks", name,
         fmt::to_string(fmt::join(of_its_area.empty() ? areas : of_its_area, ", ")));
  }
  std::erase_if(offers, [&](const Offer& offer) {
    return !names.empty() && std::ranges::none_of(names, [&](auto& name) { return selects(name, offer); });
  });
  return offers;
}

void add_devices(const command::SelftestFlags& flags, Report& report) {
  const std::string ids = flags.device.empty() ? environment("KERNWERK_DEVICE") : flags.device;
  Answer found;
  // A driver that has twice died in its first-use test is refused, and so the third try tells the most.
  for (int tries = 0; tries < 3 && found.end == Answer::End::died; ++tries)
    found = ask(own_program(), {ids}, std::max(flags.timeout, listing_seconds));
  if (found.end == Answer::End::died) {
    report["problem"] = "Listing the devices failed: " + found.reason;
    return;
  }
  if (found.end != Answer::End::done) throw Error{ErrorKind::not_found, found.reason};

  const Report machine = Report::parse(found.values.at(0));
  report["platforms"] = machine["platforms"];
  for (const Report& device : machine["devices"]) {
    if (std::ranges::count(found.values, device["id"].get<std::string>()) != 0)
      report["devices"].push_back(device);
  }
}

void run_checks(const std::vector<Offer>& offers, double timeout, Report& report) {
  const std::size_t total = offers.size() * report["devices"].size();
  std::size_t count = 0;
  for (Report& device : report["devices"]) {
    const auto id = device["id"].get<std::string>();
    for (const Offer& offer : offers) {
      fmt::print(stderr, "[{}/{}] {} {}: ", ++count, total, id, offer.name);
      const Answer answer = offer.known ? *offer.known : ask(offer.program, {id, offer.name}, timeout);
      const Report& check = device["checks"].emplace_back(judged(offer.name, answer));
      fmt::print(stderr, "{} in {:.1f} s\n", check["verdict"].get<std::string>(), answer.seconds);
    }
  }
}

std::string json_of(const Report& report) {
  return report.dump(2, ' ', false, Report::error_handler_t::replace) + '\n';
}

}  // namespace
}  // namespace kernwerk::selftest

namespace kernwerk::command {

void run_selftest(const SelftestFlags& flags) {
  const auto offers = selftest::offers_named(flags.names);
  if (flags.list) {
    for (const auto& offer : offers)
      fmt::print("{}{}\n", offer.name, offer.known ? ": " + offer.known->reason : "");
    return;
  }
  // This finds a bad path before the work is done, and leaves no file for an interrupt to strand.
  if (!flags.output.empty() && !std::filesystem::is_fifo(flags.output)) const OutputFile tried{flags.output};

  selftest::Report report = selftest::new_report();
  selftest::add_devices(flags, report);
  selftest::run_checks(offers, flags.timeout, report);
  report["summary"] = selftest::summary_of(report);
  report = selftest::anonymous(report);

  fmt::print("{}", flags.as_json ? selftest::json_of(report) : selftest::text_of(report));
  std::fflush(stdout);
  if (!flags.output.empty()) replace_file(flags.output, selftest::json_of(report));
  if (report["devices"].empty()) fail(ErrorKind::not_found, "there is no device to test");
  if (const int failed = report["summary"]["failed"]; failed > 0)
    fail(ErrorKind::fault, "{} of the checks failed", failed);
}

}  // namespace kernwerk::command
