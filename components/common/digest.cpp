#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include <kernwerk/error.hpp>

#include "common/agreement.hpp"

namespace kernwerk::tools {
namespace {

std::string shown_digest(XXH64_hash_t hash) { return fmt::format("digest {:016x}", hash); }

}  // namespace

std::string digest_of_bytes(std::span<const std::byte> bytes) {
  return shown_digest(XXH3_64bits(bytes.data(), bytes.size()));
}

std::string digest_of_file(const std::filesystem::path& path) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  std::ifstream file{path, std::ios::binary};
  std::string block(std::size_t{1} << 18, '\0');
  while (file) {
    file.read(block.data(), std::ssize(block));
    XXH3_64bits_update(&state, block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.eof())
    throw Error{ErrorKind::io, fmt::format("cannot read {}: {}", path.string(), std::strerror(errno))};
  return shown_digest(XXH3_64bits_digest(&state));
}

}  // namespace kernwerk::tools
