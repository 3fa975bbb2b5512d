#include "common/files.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <limits>
#include <system_error>

#include <kernwerk/output_file.hpp>

namespace example {
namespace {

[[noreturn]] void fail(const std::string& what) {
  throw std::system_error{errno, std::generic_category(), what};
}

}  // namespace

void save(const std::string& path, const std::function<void(std::ostream&)>& write) {
  kernwerk::OutputFile output{path};
  std::ofstream file{output.temporary(), std::ios::binary};
  if (file) write(file);
  file.close();
  if (!file) fail("cannot write " + path);
  output.commit();
}

void save_csv(const std::string& path, const std::string& header, std::size_t rows,
              const std::function<std::vector<float>(std::size_t)>& values) {
  save(path, [&](std::ostream& file) {
    file.precision(std::numeric_limits<float>::max_digits10);
    file << header << '\n';
    for (std::size_t row = 0; row < rows; ++row) {
      const std::vector<float> line = values(row);
      for (const float& value : line) file << value << (&value == &line.back() ? '\n' : ',');
    }
  });
}

std::size_t count_frames(const std::string& path, std::size_t frame_bytes) {
  const std::size_t bytes = std::filesystem::file_size(path);
  if (bytes == 0 || bytes % frame_bytes != 0) {
    throw std::runtime_error{path + " has " + std::to_string(bytes) + " bytes, but a frame has " +
                             std::to_string(frame_bytes)};
  }
  return bytes / frame_bytes;
}

void load(const std::string& path, void* data, std::size_t bytes) {
  std::ifstream file{path, std::ios::binary};
  if (!file.read(static_cast<char*>(data), static_cast<std::streamsize>(bytes))) fail("cannot read " + path);
}

}  // namespace example
