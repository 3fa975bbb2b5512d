#include "common/agreement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <sstream>
#include <thread>

#include <kernwerk/error.hpp>

namespace kernwerk::tools {
namespace {

Bytes bytes_of(const std::string& text) {
  const auto bytes = std::as_bytes(std::span{text});
  return {bytes.begin(), bytes.end()};
}

std::string text_of(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Each name and each value ends in a zero.
Bytes packed(const Facts& facts) {
  std::string text;
  for (const auto& [name, value] : facts) text += fmt::format("{}{}{}{}", name, '\0', value, '\0');
  return bytes_of(text);
}

Facts unpacked(const Bytes& bytes) {
  std::istringstream text{text_of(bytes)};
  Facts facts;
  for (std::string name; std::getline(text, name, '\0');) std::getline(text, facts[name], '\0');
  return facts;
}

/// The wait may last as long as another rank's whole command, so the pauses grow.
Message await_facts(Network& network) {
  using namespace std::chrono_literals;
  for (auto pause = 50us;; pause = std::min(2 * pause, 4000us)) {
    if (std::optional<Message> message = network.try_receive(facts_tag)) return std::move(*message);
    std::this_thread::sleep_for(pause);
  }
}

std::string differences(const Facts& ours, const Facts& theirs, int their_rank) {
  Facts named = ours;
  named.insert(theirs.begin(), theirs.end());
  std::string lines;
  for (const auto& entry : named) {
    const std::string& name = entry.first;
    const auto value_in = [&](const Facts& facts) { return facts.contains(name) ? facts.at(name) : "none"; };
    if (ours.contains(name) && theirs.contains(name) && ours.at(name) == theirs.at(name)) continue;
    lines += fmt::format("  {}: {} in rank 0, but {} in rank {}\n", name, value_in(ours), value_in(theirs),
                         their_rank);
  }
  return lines;
}

}  // namespace

Agreement Ranks::agree(const std::function<Facts()>& facts) const {
  if (count == 1) return Agreement{*this};
  const Bytes ours = packed(facts());
  if (!leads()) {
    network->send(0, facts_tag, ours);
    await_facts(*network);
    return Agreement{*this};
  }

  // All are heard first, so that the message does not depend on which rank is quickest.
  std::map<int, Bytes> dissent;
  for (int heard = 1; heard < count; ++heard) {
    Message message = await_facts(*network);
    if (message.bytes != ours) dissent[message.sender] = std::move(message.bytes);
  }
  if (!dissent.empty()) {
    const auto& [other, theirs] = *dissent.begin();
    throw Error{
        ErrorKind::invalid_argument,
        fmt::format("the ranks share one job, but were given different ones ({} of {} unlike rank 0):\n"
                    "{}Give all ranks the same job, or set KERNWERK_MPI=0 to let each do its own",
                    dissent.size(), count, differences(unpacked(ours), unpacked(theirs), other))};
  }
  for (int other = 1; other < count; ++other) network->send(other, facts_tag, {});
  return Agreement{*this};
}

std::string Ranks::from_leader(const std::string& text) const {
  agree([] { return Facts{{"the next step", "to hear from rank 0"}}; });
  if (!leads()) return text_of(await_facts(*network).bytes);
  for (int other = 1; other < count; ++other) network->send(other, facts_tag, bytes_of(text));
  return text;
}

}  // namespace kernwerk::tools
