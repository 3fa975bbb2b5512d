#include "output.hpp"

#include <stb_image_write.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include <kernwerk/ct/files.hpp>

namespace kernwerk::ct {

void write_in_place_of(const std::filesystem::path& path, const std::function<bool(const char*)>& write) {
  const std::string temporary = path.string() + '.' + std::to_string(getpid()) + ".tmp";
  if (write(temporary.c_str()) && std::rename(temporary.c_str(), path.c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
  std::remove(temporary.c_str());
  throw Error{ErrorKind::io, "cannot write " + path.string() + ": " + cause};
}

void write_png(const std::filesystem::path& path, const Picture& picture) {
  write_in_place_of(path, [&](const char* name) {
    // stb's own file output does not notice a full disk.
    std::ofstream file{name, std::ios::binary};
    const auto append = [](void* to, void* data, int size) {
      static_cast<std::ofstream*>(to)->write(static_cast<const char*>(data), size);
    };
    if (!file || !stbi_write_png_to_func(append, &file, static_cast<int>(picture.width),
                                         static_cast<int>(picture.height), 3, picture.pixels.data(), 0)) {
      return false;
    }
    file.close();
    return !file.fail();
  });
}

}  // namespace kernwerk::ct
