#include "backend/opencl/pocl_cache.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <sstream>
#include <thread>

#include "support/digest.hpp"
#include "support/files.hpp"

namespace kernwerk::backend::opencl {
namespace {

/// Each program has a byte of one lock file, so that different programs build side by side.
off_t byte_to_lock(std::string_view program) {
  // PoCL takes texts that differ only in their files' names and line numbers for one program.
  std::istringstream lines{std::string{program}};
  std::string essence;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("#line ")) essence += line;
  }
  std::erase(essence, ' ');
  return std::stol(digest(essence).substr(0, 7), nullptr, 16);
}

}  // namespace

std::filesystem::path pocl_cache_folder() {
  if (const std::string folder = environment("POCL_CACHE_DIR"); !folder.empty()) return folder;
  if (const std::string base = environment("XDG_CACHE_HOME"); !base.empty()) return base + "/pocl";
  if (const std::string home = environment("HOME"); !home.empty()) return home + "/.cache/pocl";
  return "/tmp/pocl";
}

PoclBuildLock::PoclBuildLock(std::string_view program)
    : file_{open((pocl_cache_folder() / "kernwerk.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)} {
  using namespace std::chrono_literals;
  const struct flock byte {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte_to_lock(program), .l_len = 1
  };
  // The holder may be stopped in a debugger. Then, and where there are no locks, the build takes its chance.
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (fcntl(file_, F_OFD_SETLK, &byte) != 0 && errno == EAGAIN &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(2ms);
}

PoclBuildLock::~PoclBuildLock() {
  // Closing is not enough while a forked child has the file open too.
  const struct flock all { .l_type = F_UNLCK, .l_whence = SEEK_SET };
  fcntl(file_, F_OFD_SETLK, &all);
  close(file_);
}

bool pocl_has_room_for_binary() {
  constexpr std::size_t with_its_compiler = std::size_t{384} << 20;
  void* room = mmap(nullptr, with_its_compiler, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return room != MAP_FAILED && munmap(room, with_its_compiler) == 0;
}

}  // namespace kernwerk::backend::opencl
