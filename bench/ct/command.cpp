// The command's speed and memory, from file to file.

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>

#include "parts.hpp"

namespace kernwerk::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t images = 36, side = 512;

struct Scratch {
  Scratch() { create_directory(path); }
  Scratch(const Scratch&) = delete;
  ~Scratch() { remove_all(path); }

  fs::path path = fs::temp_directory_path() / fmt::format("bench_ct_{}", getpid());
};

struct Cost {
  double seconds = 0, mebibytes = 0;
};

/// The peak is the program's own: a child's resource usage would include this process's memory.
Cost run(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t quietly;
  posix_spawn_file_actions_init(&quietly);
  posix_spawn_file_actions_addopen(&quietly, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  const auto began = std::chrono::steady_clock::now();
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &quietly, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&quietly);
  if (failure) throw std::runtime_error{"cannot start " + command[0]};
  Cost cost;
  int status = 0;
  for (; waitpid(child, &status, WNOHANG) == 0; usleep(5000)) {
    std::ifstream report{fmt::format("/proc/{}/status", child)};
    for (std::string line; std::getline(report, line);) {
      if (line.starts_with("VmHWM:") || line.starts_with("VmRSS:"))
        cost.mebibytes = std::max(cost.mebibytes, std::stod(line.substr(6)) / 1024);
    }
  }
  if (status != 0) throw std::runtime_error{command[0] + " failed"};
  cost.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return cost;
}

/// The outermost voxels become air, since plastimatch drops each ray's last.
void write_metaimage(const fs::path& path, const ct::Volume& volume) {
  const auto [width, height, depth] = volume.grid.size;
  std::vector<std::int16_t> voxels(volume.voxels.size(), -1000);
  for (std::size_t row = height; row < height * (depth - 1); ++row) {
    for (std::size_t i = 1; i + 1 < width && (row + 1) % height > 1; ++i)
      voxels[row * width + i] = static_cast<std::int16_t>(volume.voxels[row * width + i]);
  }
  const auto& [i, j, k] = volume.grid.steps;
  std::ofstream file{path, std::ios::binary};
  file << fmt::format(
      "ObjectType = Image\nNDims = 3\nBinaryData = True\nTransformMatrix = 1 0 0 0 1 0 0 0 1\nOffset = {}\n"
      "ElementSpacing = {} {} {}\nDimSize = {}\nElementType = MET_SHORT\nElementDataFile = LOCAL\n",
      fmt::join(volume.grid.origin, " "), i[0], j[1], k[2], fmt::join(volume.grid.size, " "));
  file.write(reinterpret_cast<const char*>(voxels.data()),
             static_cast<std::streamsize>(voxels.size() * sizeof voxels[0]));
}

void append_last_floats(const fs::path& path, std::size_t count, std::vector<float>& values) {
  const auto bytes = static_cast<std::streamsize>(count * sizeof(float));
  values.resize(values.size() + count);
  std::ifstream file{path, std::ios::binary};
  if (!file.seekg(-bytes, std::ios::end)
           .read(reinterpret_cast<char*>(&values[values.size() - count]), bytes)) {
    throw std::runtime_error{"cannot read " + path.string()};
  }
}

}  // namespace

void time_command(const ct::Volume& volume, bool with_peer) {
  const Scratch scratch;
  const std::string scan = scratch.path / "scan.mha", poses = scratch.path / "poses.csv",
                    stack = scratch.path / "stack.npy";
  write_metaimage(scan, volume);
  std::string list = "primary\n";
  for (std::size_t n = 0; n < images; ++n) list += fmt::format("{}\n", 90 - 10 * static_cast<int>(n));
  std::ofstream{poses} << list;

  const std::string program = fs::read_symlink("/proc/self/exe").replace_filename("kernwerk-ct");
  run({program, "drr", scan, "--pixels", "8x8", "-o", stack});  // It fills the kernel cache.
  const Cost ours = run({program, "drr", scan, "--poses", poses, "--detector", "600x600", "--pixels",
                         "512x512", "--method", "exact", "-o", stack});
  fmt::print(
      "512 x 512 x 140 to 36 exact images of 512^2, file to file: {:.2f} s; peak {:.0f} MiB for {} MiB of "
      "floats\n",
      ours.seconds, ours.mebibytes, volume.voxels.size() * sizeof(float) >> 20);
  if (!with_peer) return;

  const std::string prefix = scratch.path / "peer";
  const Cost theirs = run({"plastimatch", "drr", "-i", "exact", "-t", "raw", "-a", "36", "-N", "10", "-r",
                           "512 512", "-z", "600 600", "-o", "0 0 0", "-O", prefix, scan});
  std::vector<float> found, reference;
  append_last_floats(stack, images * side * side, found);
  for (std::size_t n = 0; n < images; ++n)
    append_last_floats(fmt::format("{}{:04}.raw", prefix, n), side * side, reference);
  for (float& value : reference) value *= 10;
  fmt::print("plastimatch: {:.2f} s, {:.0f} MiB: {:.1f}x", theirs.seconds, theirs.mebibytes,
             theirs.seconds / ours.seconds);
  fmt::print(" (they differ by {:.1e} of the peak)\n", checked_error(found, reference, 0.01));
}

}  // namespace kernwerk::bench
