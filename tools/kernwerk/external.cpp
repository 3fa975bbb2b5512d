#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "commands.hpp"
#include "support/fail.hpp"

namespace kernwerk::command {

std::string external_program(const std::string& name) {
  const std::string program = "kernwerk-" + name;
  std::error_code unknown;
  const auto sibling = std::filesystem::read_symlink("/proc/self/exe", unknown).replace_filename(program);
  return !unknown && std::filesystem::exists(sibling, unknown) ? sibling.string() : program;
}

void start_external(const std::string& name, char** arguments) {
  if (name.find('/') != std::string::npos) return;
  std::string program = external_program(name);
  arguments[0] = program.data();
  execvp(program.c_str(), arguments);
  if (errno != ENOENT) fail(ErrorKind::io, "cannot start {}: {}", program, std::strerror(errno));
}

}  // namespace kernwerk::command
