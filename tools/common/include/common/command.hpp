#pragma once

#include <CLI/CLI.hpp>
#include <set>

#include "common/ranks.hpp"

namespace kernwerk::tools {

/// The subcommands that ranks share, each with its options that name input files: {"drr", {"--poses"}}.
using SharedCommands = std::map<std::string, std::set<std::string>>;

/// Before a subcommand of `app` runs, the ranks will agree on its name and its options. They may differ in
/// --device, and in the paths of a shared command's inputs, on whose content that command must `agree`.
inline void agree_on_commands(CLI::App& app, const SharedCommands& shared) {
  app.parse_complete_callback([&app, shared] {
    const CLI::App& command = *app.get_subcommands().at(0);
    const auto inputs = shared.find(command.get_name());
    const bool is_shared = inputs != shared.end();
    Facts facts{{"the command", command.get_name()}};
    for (const CLI::Option* option : command.get_options()) {
      const std::string name = option->get_name();
      if (option->count() == 0 || name == "--device") continue;
      facts[name] = is_shared && inputs->second.contains(name)
                        ? std::to_string(option->count()) + " given"
                        : "'" + CLI::detail::join(option->results(), "' '") + "'";
    }
    begin_command(facts, is_shared ? Sharing::among_ranks : Sharing::leader_only,
                  command.get_option_no_throw("--output") != nullptr);
  });
}

}  // namespace kernwerk::tools
