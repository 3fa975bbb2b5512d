#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <memory>

#include "run/array.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk::command {
namespace {

constexpr std::size_t max_picture_bytes = 1 << 29;  // stb's encoders count in int.
constexpr std::size_t max_jpeg_side = 65535;

std::string ending_of(const std::string& path) {
  std::string ending = std::filesystem::path{path}.extension().string();
  for (char& letter : ending) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return ending;
}

/// Some versions of stb fill in the rest of a JPEG that lacks its end marker.
bool is_cut_jpeg(const std::string& file) {
  return file.starts_with("\xff\xd8") && file.find("\xff\xd9", file.rfind("\xff\xda")) == std::string::npos;
}

template <class T>
std::string as_fractions(const void* samples, std::size_t count) {
  std::string bytes(count * sizeof(float), '\0');
  for (std::size_t i = 0; i < count; ++i) {
    const float value = static_cast<float>(static_cast<const T*>(samples)[i]) / std::numeric_limits<T>::max();
    std::memcpy(&bytes[i * sizeof value], &value, sizeof value);
  }
  return bytes;
}

std::string as_levels(const std::string& fractions) {
  std::string levels(fractions.size() / sizeof(float), '\0');
  for (std::size_t i = 0; i < levels.size(); ++i) {
    float value = 0;
    std::memcpy(&value, &fractions[i * sizeof value], sizeof value);
    levels[i] = static_cast<char>(std::lround(value > 0 ? std::min(value, 1.f) * 255 : 0));
  }
  return levels;
}

}  // namespace

bool is_npy(const std::string& path) { return ending_of(path) == ".npy"; }

bool is_picture(const std::string& path) {
  const std::string ending = ending_of(path);
  return ending == ".png" || ending == ".jpg" || ending == ".jpeg";
}

HostArray read_picture(const std::string& path, Scalar scalar, std::size_t channels) {
  const std::string file = read_file(path);
  if (file.size() > INT_MAX) fail(ErrorKind::io, "cannot read {}: it is larger than 2 GiB", path);
  if (is_cut_jpeg(file)) fail(ErrorKind::io, "cannot read {}: it is cut short", path);
  if (channels > 4) fail(ErrorKind::invalid_argument, "{} has no {} channels", path, channels);
  const auto* data = reinterpret_cast<const stbi_uc*>(file.data());
  const int size = static_cast<int>(file.size()), wanted = static_cast<int>(channels);
  const bool deep = stbi_is_16_bit_from_memory(data, size) != 0;
  int width = 0, height = 0, stored = 0;
  const std::unique_ptr<void, void (*)(void*)> samples{
      deep ? static_cast<void*>(stbi_load_16_from_memory(data, size, &width, &height, &stored, wanted))
           : stbi_load_from_memory(data, size, &width, &height, &stored, wanted),
      stbi_image_free};
  if (!samples) {
    fail(ErrorKind::io, "cannot read {}: it is cut short, damaged, or no PNG or JPEG ({})", path,
         stbi_failure_reason());
  }

  HostArray array{deep ? Scalar::u16 : Scalar::u8, {Size{height}, Size{width}}};
  if (channels == 0) channels = Size{stored};
  if (channels > 1) array.shape.push_back(channels);
  const std::size_t count = product(array.shape);
  if (scalar == Scalar::f32) {
    array.scalar = scalar;
    array.bytes = (deep ? as_fractions<stbi_us> : as_fractions<stbi_uc>)(samples.get(), count);
  } else if (scalar == Scalar::none || scalar == array.scalar) {
    array.bytes.assign(static_cast<const char*>(samples.get()), count * size_of(array.scalar));
  } else {
    fail(ErrorKind::invalid_argument, "{} can be read as {} or float32, not as {}", path,
         numpy_name(array.scalar), numpy_name(scalar));
  }
  return array;
}

void require_picture(const std::string& path, const HostArray& array) {
  if (array.scalar != Scalar::u8 && array.scalar != Scalar::f32) {
    fail(ErrorKind::invalid_argument, "{} can be written from uint8 or float32; write {} to a .npy file",
         path, numpy_name(array.scalar));
  }
  const Shape& shape = array.shape;
  if (shape.size() != 2 && (shape.size() != 3 || shape[2] > 4)) {
    fail(ErrorKind::invalid_argument,
         "{0} needs a width, a height and at most 4 channels, as in out={0},512x512", path);
  }
  if (product(shape) == 0 || product(shape) > max_picture_bytes ||
      (ending_of(path) != ".png" && std::max(shape[0], shape[1]) > max_jpeg_side)) {
    fail(ErrorKind::invalid_argument, "{} cannot hold {}x{} pixels; write a .npy file", path, shape[1],
         shape[0]);
  }
}

void require_no_loss(const std::string& path, const HostArray& array) {
  int width = 0, height = 0, stored = 0;
  stbi_info(path.c_str(), &width, &height, &stored);
  const int kept = array.shape.size() == 3 ? static_cast<int>(array.shape[2]) : 1;
  // One channel is grey, three are colour, and one more than either is alpha.
  const char* lost = stbi_is_16_bit(path.c_str())       ? "8 of its 16 bits"
                     : stored >= 3 && kept < 3          ? "its colour"
                     : stored % 2 == 0 && kept % 2 != 0 ? "its alpha channel"
                                                        : nullptr;
  if (lost) {
    fail(ErrorKind::invalid_argument,
         "replacing {} would lose {}: give the kernel a separate out=FILE, or the pixels in a .npy file",
         path, lost);
  }
}

void write_picture(const std::string& path, const HostArray& array) {
  require_picture(path, array);
  const std::string levels = array.scalar == Scalar::f32 ? as_levels(array.bytes) : array.bytes;
  const int height = static_cast<int>(array.shape[0]), width = static_cast<int>(array.shape[1]);
  const int channels = array.shape.size() == 3 ? static_cast<int>(array.shape[2]) : 1;
  std::string file;
  const auto append = [](void* to, void* data, int size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), Size{size});
  };
  const int encoded = ending_of(path) == ".png"
                          ? stbi_write_png_to_func(append, &file, width, height, channels, levels.data(), 0)
                          : stbi_write_jpg_to_func(append, &file, width, height, channels, levels.data(), 95);
  if (!encoded) fail(ErrorKind::io, "cannot encode {}", path);
  replace_file(path, file);
}

}  // namespace kernwerk::command
